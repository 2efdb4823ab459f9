package store

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
)

// Connection is an app's request to call a capability of another app in its workspace.
// With no capability, its target is an integration.
type Connection struct {
	ID         string `db:"id"`
	CallerID   string `db:"caller_id"`
	TargetID   string `db:"target_id"`
	Capability string `db:"capability"`
	// Decision is an admin's, or pending if the app asked again after a refusal. Until then it is empty.
	Decision    api.ConnectionStatus `db:"decision"`
	RequestedBy string               `db:"requested_by"`
	RequestedAt Time                 `db:"requested_at"`
	DecidedBy   string               `db:"decided_by"`
	Limits      JSON[api.CallLimits] `db:"limits"`

	// These are read from the caller and the target.
	Integration  JSON[api.IntegrationSettings] `db:"integration"`
	Caller       string                        `db:"caller"`
	Target       string                        `db:"target"`
	TargetConfig JSON[appconfig.Config]        `db:"target_config"`
}

// connections leaves out those of deleted apps.
const connections = `
	SELECT c.*, caller.name AS caller, COALESCE(target.name, i.name, c.target_id) AS target,
		COALESCE(target.config, '{}') AS target_config, COALESCE(i.settings, '{}') AS integration
	FROM connections c JOIN apps caller ON caller.id = c.caller_id AND caller.deleted_at = 0
	LEFT JOIN apps target ON target.id = c.target_id LEFT JOIN integrations i ON i.id = c.target_id
	WHERE COALESCE(target.deleted_at, 0) = 0 `

// RequestConnection stores a request. One that was refused waits for an admin again, and any other stays as it is.
func (q *Queries) RequestConnection(ctx context.Context, c Connection) error {
	return q.execRow(ctx, `
		INSERT INTO connections (id, caller_id, target_id, capability, decision, requested_by, requested_at, decided_by)
		VALUES (:id, :caller_id, :target_id, :capability, '', :requested_by, :requested_at, '')
		ON CONFLICT (caller_id, target_id, capability) DO UPDATE
		SET decision = 'pending', decided_by = '', requested_by = excluded.requested_by, requested_at = excluded.requested_at
		WHERE connections.decision IN ('denied', 'revoked')`, c)
}

func (q *Queries) DecideConnection(ctx context.Context, id string, decision api.ConnectionStatus, email string) error {
	return q.execOne(ctx, `UPDATE connections SET decision = $2, decided_by = $3 WHERE id = $1`, id, decision, email)
}

func (q *Queries) Connection(ctx context.Context, workspaceID, id string) (Connection, error) {
	return one[Connection](ctx, q.read, connections+`AND c.id = $1 AND caller.workspace_id = $2`, id, workspaceID)
}

// ConnectionTo finds what an app asked of the target of some name.
func (q *Queries) ConnectionTo(ctx context.Context, callerID, target, capability string) (Connection, error) {
	return one[Connection](ctx, q.read, connections+`AND c.caller_id = $1 AND c.capability = $3
		AND (target.name = $2 OR REPLACE(target.former_names, $4, '') <> target.former_names)`, callerID, target, capability, `"`+target+`"`)
}

// AppConnections lists those that an app is at either end of.
func (q *Queries) AppConnections(ctx context.Context, appID string) ([]Connection, error) {
	return all[Connection](ctx, q.read, connections+`AND (c.caller_id = $1 OR c.target_id = $1) ORDER BY caller.name, c.capability = '', COALESCE(target.name, i.name, c.target_id), c.capability`, appID)
}

func (q *Queries) WorkspaceConnections(ctx context.Context, workspaceID string) ([]Connection, error) {
	return all[Connection](ctx, q.read, connections+`AND caller.workspace_id = $1 ORDER BY caller.name, c.capability = '', COALESCE(target.name, i.name, c.target_id), c.capability`, workspaceID)
}

func (q *Queries) ConnectionBetween(ctx context.Context, callerID, targetID, capability string) (Connection, error) {
	return one[Connection](ctx, q.read, connections+`AND c.caller_id = $1 AND c.target_id = $2 AND c.capability = $3`, callerID, targetID, capability)
}

func (q *Queries) LimitConnection(ctx context.Context, id string, limits api.CallLimits) error {
	return q.execOne(ctx, `UPDATE connections SET limits = $2 WHERE id = $1`, id, JSON[api.CallLimits]{V: limits})
}
