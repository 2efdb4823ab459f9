package store

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// Integration is a service of a workspace's, with the credentials that its apps never see.
type Integration struct {
	ID               string                        `db:"id"`
	WorkspaceID      string                        `db:"workspace_id"`
	Name             string                        `db:"name"`
	Settings         JSON[api.IntegrationSettings] `db:"settings"`
	Credential       []byte                        `db:"sealed_credential"`
	TestCredential   []byte                        `db:"sealed_test_credential"`
	PrivateAllowedBy string                        `db:"private_allowed_by"`
}

func (q *Queries) SaveIntegration(ctx context.Context, i Integration) error {
	return q.execRow(ctx, `
		INSERT INTO integrations (id, workspace_id, name, settings, sealed_credential, sealed_test_credential, private_allowed_by)
		VALUES (:id, :workspace_id, :name, :settings, :sealed_credential, :sealed_test_credential, :private_allowed_by)
		ON CONFLICT (id) DO UPDATE SET settings = excluded.settings, sealed_credential = excluded.sealed_credential,
			sealed_test_credential = excluded.sealed_test_credential, private_allowed_by = excluded.private_allowed_by`, i)
}

// RemoveIntegration also removes its grants and its use. Call it in a transaction.
func (q *Queries) RemoveIntegration(ctx context.Context, id string) error {
	for _, query := range []string{
		`DELETE FROM connections WHERE target_id = $1`, `DELETE FROM integration_use WHERE integration_id = $1`, `DELETE FROM integrations WHERE id = $1`,
	} {
		if err := q.exec(ctx, query, id); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queries) Integration(ctx context.Context, id string) (Integration, error) {
	return one[Integration](ctx, q.read, `SELECT * FROM integrations WHERE id = $1`, id)
}

func (q *Queries) IntegrationNamed(ctx context.Context, workspaceID, name string) (Integration, error) {
	return one[Integration](ctx, q.read, `SELECT * FROM integrations WHERE workspace_id = $1 AND name = $2`, workspaceID, name)
}

func (q *Queries) Integrations(ctx context.Context, workspaceID string) ([]Integration, error) {
	return all[Integration](ctx, q.read, `SELECT * FROM integrations WHERE workspace_id = $1 ORDER BY name`, workspaceID)
}

// WorkspaceIntegration is an integration with its workspace's name.
type WorkspaceIntegration struct {
	Integration
	Workspace string `db:"workspace"`
}

func (q *Queries) AllIntegrations(ctx context.Context) ([]WorkspaceIntegration, error) {
	return all[WorkspaceIntegration](ctx, q.read, `
		SELECT i.*, w.name AS workspace FROM integrations i JOIN workspaces w ON w.id = i.workspace_id ORDER BY w.name, i.name`)
}

// Grant is an integration as one app stands with it.
type Grant struct {
	Integration
	Asked    bool                 `db:"asked"`
	Decision api.ConnectionStatus `db:"decision"`
	Limits   JSON[api.CallLimits] `db:"limits"`
}

const grants = `
	SELECT i.*, c.id IS NOT NULL AS asked, COALESCE(c.decision, '') AS decision, COALESCE(c.limits, '{}') AS limits
	FROM apps a JOIN integrations i ON i.workspace_id = a.workspace_id
	LEFT JOIN connections c ON c.caller_id = a.id AND c.target_id = i.id
	WHERE a.id = $1 AND a.deleted_at = 0 `

// Grant returns ErrNotFound if the app's workspace has no integration of that name.
func (q *Queries) Grant(ctx context.Context, appID, name string) (Grant, error) {
	return one[Grant](ctx, q.read, grants+`AND i.name = $2`, appID, name)
}

// AskedGrants lists the integrations that an app has asked for, the latest request first.
func (q *Queries) AskedGrants(ctx context.Context, appID string) ([]Grant, error) {
	return all[Grant](ctx, q.read, grants+`AND c.id IS NOT NULL ORDER BY c.requested_at DESC, i.name`, appID)
}

// IntegrationPolicies govern what a workspace's apps have without asking.
type IntegrationPolicies struct {
	People    bool `db:"people"`
	DailyMail int  `db:"daily_mail"`
}

func (q *Queries) IntegrationPolicies(ctx context.Context, workspaceID string) (IntegrationPolicies, error) {
	return one[IntegrationPolicies](ctx, q.read, `
		SELECT COALESCE(p.people, TRUE) AS people, COALESCE(p.daily_mail, 200) AS daily_mail
		FROM workspaces w LEFT JOIN integration_policies p ON p.workspace_id = w.id WHERE w.id = $1`, workspaceID)
}

func (q *Queries) SetIntegrationPolicies(ctx context.Context, workspaceID string, p IntegrationPolicies) error {
	return q.exec(ctx, `
		INSERT INTO integration_policies (workspace_id, people, daily_mail) VALUES ($1, $2, $3)
		ON CONFLICT (workspace_id) DO UPDATE SET people = excluded.people, daily_mail = excluded.daily_mail`, workspaceID, p.People, p.DailyMail)
}
