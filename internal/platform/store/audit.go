package store

import (
	"cmp"
	"context"

	"github.com/google/uuid"
)

// AuditRecord says who did what, or tried to.
type AuditRecord struct {
	ID          string `db:"id"`
	At          Time   `db:"at"`
	WorkspaceID string `db:"workspace_id"`
	Email       string `db:"email"`
	Via         string `db:"via"`
	Assistant   string `db:"assistant"`
	Address     string `db:"address"`
	Operation   string `db:"operation"`
	App         string `db:"app"`
	// Detail holds the input's fields that are marked for the audit log.
	Detail JSON[map[string]string] `db:"detail"`
	// Outcome is "ok" or an error code.
	Outcome string `db:"outcome"`
}

// Audit stores a record, giving it its id and time.
func (q *Queries) Audit(ctx context.Context, record AuditRecord) error {
	id, err := uuid.NewV7()
	if err != nil {
		return err
	}
	record.ID, record.At = id.String(), Now()
	return q.execRow(ctx, `
		INSERT INTO audit (id, at, workspace_id, email, via, assistant, address, operation, app, detail, outcome)
		VALUES (:id, :at, :workspace_id, :email, :via, :assistant, :address, :operation, :app, :detail, :outcome)`, record)
}

// AuditFilter picks records. An empty field matches every record.
type AuditFilter struct {
	Email, Assistant, App string
	// Before is the id of the last record of the page before.
	Before string
}

// AuditRecords lists a workspace's records, newest first.
func (q *Queries) AuditRecords(ctx context.Context, workspaceID string, filter AuditFilter, limit int) ([]AuditRecord, error) {
	const afterEveryID = "g"
	return all[AuditRecord](ctx, q.read, `
		SELECT * FROM audit
		WHERE workspace_id = $1 AND id < $2 AND $3 IN ('', email) AND $4 IN ('', assistant) AND $5 IN ('', app)
		ORDER BY id DESC LIMIT $6`,
		workspaceID, cmp.Or(filter.Before, afterEveryID), filter.Email, filter.Assistant, filter.App, limit)
}
