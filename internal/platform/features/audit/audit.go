// Package audit reads the log that every bound operation writes: by the page, or whole as CSV.
package audit

import (
	"context"
	"fmt"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const pageSize = 50

type service struct{ db *store.Store }

// Bind gives the operations their handlers. A server administrator's call has no workspace, and nor have the server's records.
func Bind(r *ops.Registry, db *store.Store) {
	s := service{db}
	ops.Bind(r, api.ListAudit, s.list)
	ops.Bind(r, api.ExportAudit, s.export)
	ops.Bind(r, api.ListServerAudit, s.list)
	ops.Bind(r, api.ExportServerAudit, s.export)
}

func (s service) list(ctx context.Context, call *ops.Call, in api.ListAuditInput) (api.AuditPage, error) {
	page := api.AuditPage{Records: []api.AuditRecord{}}
	records, err := s.db.AuditRecords(ctx, call.Workspace.ID, filterOf(in.AuditFilter, in.Cursor), pageSize+1)
	if err != nil {
		return page, fmt.Errorf("list audit records: %w", err)
	}
	if len(records) > pageSize {
		records = records[:pageSize]
		page.NextCursor = records[pageSize-1].ID
	}
	for _, record := range records {
		page.Records = append(page.Records, api.AuditRecord{
			Time: record.At.Time(), Person: record.Email, Via: record.Via, Assistant: record.Assistant, Address: record.Address,
			Operation: record.Operation, App: record.App, Detail: record.Detail.V, Outcome: record.Outcome,
		})
	}
	page.Assistants, err = s.db.AuditedAssistants(ctx, call.Workspace.ID)
	return page, err
}

func filterOf(in api.AuditFilter, before string) store.AuditFilter {
	return store.AuditFilter{
		Email: api.NormalEmail(in.Person), App: strings.ToLower(strings.TrimSpace(in.App)), Assistant: in.Assistant,
		Operation: in.Operation, Affected: api.NormalEmail(in.Affected), Before: before,
	}
}
