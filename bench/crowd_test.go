package bench

import (
	"bufio"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

const (
	crowdApps, crowdPeople, crowdConnections = 1000, 200, 300
	crowdDeploys, crowdRecords, crowdLines   = 10_000, 100_000, 1_000_000
)

// crowd is a platform that has been busy for years. Its app ledger really runs, and has the deploys and the log.
type crowd struct {
	*harness.Platform
	browser           *http.Client
	dir, live, failed string
}

func newCrowd(b *testing.B) crowd {
	c := crowd{Platform: harness.Quickstart(b)}
	dir, _ := c.Owner.Deploy("ledger", harness.Files{
		"app.config.json": `{"name": "ledger", "access": "public", "database": "sqlite", "fileStorage": true,
			"routines": [{"name": "sync", "schedule": "0 3 * * *", "path": "/"}]}`,
		"migrations/001_entries.sql": `CREATE TABLE entries (id INTEGER PRIMARY KEY, note TEXT);
			WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000) INSERT INTO entries SELECT i, 'entry ' || i FROM n;`,
		"server.js": harness.NodeServer("res.end('first')"),
	})
	c.Stop()
	fillLog(b, c.Data, fillStore(b, c.Store()))
	c.Start()
	c.browser = c.Visitor("owner@example.com")

	harness.Write(b, dir, harness.Files{"server.js": harness.NodeServer("res.end('second')")})
	live := c.Owner.OK(dir, "deploy")
	c.dir, c.live = dir, live.Get("deploy_id").String()
	harness.Write(b, dir, harness.Files{"server.js": "require('left-pad')"})
	c.failed = c.Owner.Fails(api.CodeDeployFailed, dir, "deploy").Get("deploy_id").String()
	for range 200 {
		harness.Serves(b, live.Get("url").String(), "second")
	}
	return c
}

func fillStore(b *testing.B, db *store.Store) (ledgerID string) {
	ctx := b.Context()
	workspace, err := db.WorkspaceByName(ctx, "demo")
	harness.Check(b, err)
	named, err := db.AppsNamed(ctx, workspace.ID, "ledger")
	harness.Check(b, err)
	ledger := named[0]
	first, err := db.LatestDeploy(ctx, ledger.ID, "")
	harness.Check(b, err)
	workspace.PublicPolicy = store.PublicApproval
	harness.Check(b, db.UpdateWorkspace(ctx, workspace))
	harness.Check(b, db.SetPublicDecision(ctx, ledger.ID, store.PublicDecision{Approved: store.PublicScope{WholeApp: true}}))
	var people []store.Person
	for i := range crowdPeople {
		people = append(people, storetest.Member(b, db, workspace, fmt.Sprintf("member-%d@example.com", i), store.RoleMember))
	}

	harness.Check(b, db.Tx(ctx, func(q *store.Queries) error {
		var apps []store.App
		for i := range crowdApps {
			app := store.NewApp(workspace.ID, fmt.Sprintf("app-%d", i), people[i%crowdPeople].ID)
			app.Config.V.Description, app.Config.V.MemoryMB = strings.Repeat("What it is for. ", 5), 512
			app.Config.V.Capabilities = map[string]appconfig.Capability{"totals": {Path: "/totals", Approval: appconfig.ApprovalOpen}}
			if i%50 == 0 {
				app.Config.V.Access = appconfig.AccessPublic
			}
			apps = append(apps, app)
			harness.Check(b, q.CreateApp(ctx, app))
		}
		for _, target := range apps[:crowdConnections] {
			harness.Check(b, q.RequestConnection(ctx, store.Connection{ID: store.NewID("conn"), CallerID: ledger.ID, TargetID: target.ID, Capability: "totals"}))
		}
		for range crowdDeploys {
			deploy := first
			deploy.ID, deploy.Status = store.NewID("dep"), api.Superseded
			_, err := q.AddDeploy(ctx, deploy)
			harness.Check(b, err)
		}
		for i := range crowdRecords {
			harness.Check(b, q.Audit(ctx, store.AuditRecord{
				WorkspaceID: workspace.ID, Email: people[i%crowdPeople].Email, Via: "device", Assistant: []string{"", "Codex", "Claude Code"}[i%3],
				Operation: "deploy_app", App: apps[i%crowdApps].Name, Outcome: "ok", Detail: store.AsJSON(map[string]string{"message": "A change"}),
			}))
		}
		for range 100 {
			news := store.Notification{ID: store.NewID("note"), WorkspaceID: workspace.ID, Title: "ledger keeps crashing", CreatedAt: store.Now()}
			harness.Check(b, q.AddNotification(ctx, news, []store.Person{{ID: ledger.OwnerID}}))
		}
		return nil
	}))
	return ledger.ID
}

func fillLog(b *testing.B, data, appID string) {
	streams, err := logs.Open(filepath.Join(data, "logs"), false, nil)
	harness.Check(b, err)
	log := streams.Writer(logs.Output(appID, ""))
	defer log.Close()
	lines := bufio.NewWriterSize(log, 64<<10)
	for i := range crowdLines {
		fmt.Fprintf(lines, "GET /api/entries/%d 200 in %d ms for member-%d@example.com\n", i, i%90, i%crowdPeople)
	}
	harness.Check(b, lines.Flush())
}
