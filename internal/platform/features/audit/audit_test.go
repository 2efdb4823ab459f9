package audit

import (
	"context"
	"encoding/csv"
	"slices"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func adminOf(t *testing.T, db *store.Store, name string) ops.Caller {
	workspace := storetest.Workspace(t, db, name)
	return ops.Caller{Person: storetest.Member(t, db, workspace, name+"@example.com", store.RoleAdmin), Via: ops.ViaConsole, WorkspaceID: workspace.ID}
}

func TestPagesAndExportsHoldEveryMatchOfOneWorkspace(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		registry, admin := ops.NewRegistry(db), adminOf(t, db, "acme")
		Bind(registry, db)
		const each = exportBatch + 7
		storetest.Check(t, db.Tx(t.Context(), func(q *store.Queries) error {
			for i := range each {
				storetest.Check(t, q.Audit(t.Context(), store.AuditRecord{WorkspaceID: admin.WorkspaceID, Email: "a@example.com", App: "ledger", Assistant: "=1+1"}))
				if i%100 == 0 {
					storetest.Check(t, q.Audit(t.Context(), store.AuditRecord{WorkspaceID: admin.WorkspaceID, Email: "a@example.com", App: "other", Assistant: "Codex"}))
					storetest.Check(t, q.Audit(t.Context(), store.AuditRecord{WorkspaceID: "elsewhere", Email: "a@example.com", App: "ledger", Assistant: "Cursor"}))
				}
			}
			return nil
		}))

		in, listed := api.ListAuditInput{AuditFilter: api.AuditFilter{Person: " A@example.com", App: "Ledger"}}, 0
		for more := true; more; more = in.Cursor != "" {
			page, err := ops.Invoke(t.Context(), registry, admin, api.ListAudit, in)
			storetest.Check(t, err)
			if listed, in.Cursor = listed+len(page.Records), page.NextCursor; !slices.Equal(page.Assistants, []string{"=1+1", "Codex"}) {
				t.Fatalf("the assistants are %q", page.Assistants)
			}
		}
		file, err := ops.Invoke(t.Context(), registry, admin, api.ExportAudit, in.AuditFilter)
		storetest.Check(t, err)
		defer file.Body.Close()
		rows, err := csv.NewReader(file.Body).ReadAll()
		storetest.Check(t, err)
		if listed != each || len(rows) != each+1 || rows[1][3] != "'=1+1" {
			t.Errorf("listed %d and exported %d of %d, starting with %q", listed, len(rows)-1, each, rows[1])
		}
	})
}

func TestWhatHappensToAnAccountIsSeenByItsOwnAdminsOnly(t *testing.T) {
	db := storetest.SQLite(t)
	registry, ours, theirs := ops.NewRegistry(db), adminOf(t, db, "acme"), adminOf(t, db, "elsewhere")
	Bind(registry, db)
	ops.Bind(registry, api.RevokeAllDevices, func(context.Context, *ops.Call, api.None) (api.None, error) { return api.None{}, nil })
	ops.Bind(registry, api.CreateResetLink, func(context.Context, *ops.Call, api.PersonRef) (api.OneTimeLink, error) {
		return api.OneTimeLink{}, nil
	})
	theirs.Person.ServerAdmin = true
	_, err := ops.Invoke(t.Context(), registry, ours, api.RevokeAllDevices, api.None{})
	storetest.Check(t, err)
	_, err = ops.Invoke(t.Context(), registry, theirs, api.CreateResetLink, api.PersonRef{Email: "ACME@example.com"})
	storetest.Check(t, err)

	for _, log := range []struct {
		reader ops.Caller
		op     api.Op[api.ListAuditInput, api.AuditPage]
		want   int
	}{{ours, api.ListAudit, 2}, {theirs, api.ListAudit, 0}, {theirs, api.ListServerAudit, 2}} {
		if page, err := ops.Invoke(t.Context(), registry, log.reader, log.op, api.ListAuditInput{}); err != nil || len(page.Records) != log.want {
			t.Errorf("%s by %s: want %d records, got %+v, %v", log.op.Name, log.reader.Person.Email, log.want, page.Records, err)
		}
	}
}
