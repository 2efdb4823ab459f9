package store

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// PendingDeploys lists an environment's queue, oldest first.
func (q *Queries) PendingDeploys(ctx context.Context, appID, preview string) ([]Deploy, error) {
	return all[Deploy](ctx, q.read, `
		SELECT * FROM deploys WHERE app_id = $1 AND preview = $2 AND ended_at = 0 ORDER BY number`, appID, preview)
}

// BusyEnvironments lists the environments that have a pending deploy.
func (q *Queries) BusyEnvironments(ctx context.Context) ([]EnvironmentKey, error) {
	return all[EnvironmentKey](ctx, q.read, `SELECT DISTINCT app_id, preview FROM deploys WHERE ended_at = 0`)
}

// ClaimDeploy leases a pending deploy to a server and moves it to a status. It returns ErrNotFound if the deploy
// has ended or another server's lease still runs. A server may take over its own lease, as it does after a restart.
func (q *Queries) ClaimDeploy(ctx context.Context, id, holder string, status api.DeployStatus, until Time) (Deploy, error) {
	return one[Deploy](ctx, q.write, `
		UPDATE deploys SET holder = $2, status = $3, lease_until = $4, attempt = attempt + 1
		WHERE id = $1 AND ended_at = 0 AND (holder = $2 OR lease_until < $5)
		RETURNING *`, id, holder, status, until, Now())
}

// RenewLease extends a claim. Like SaveDeploy, it returns ErrNotFound once the claim is lost.
func (q *Queries) RenewLease(ctx context.Context, id string, attempt int, until Time) error {
	return q.execOne(ctx, `UPDATE deploys SET lease_until = $3 WHERE id = $1 AND attempt = $2 AND ended_at = 0`, id, attempt, until)
}

// SaveDeploy records a claimed deploy's progress. It returns ErrNotFound if the deploy was superseded or claimed again.
func (q *Queries) SaveDeploy(ctx context.Context, d Deploy) error {
	return q.execOne(ctx, `
		UPDATE deploys SET status = $3, commit_id = $4, built_by = $5, build = $6, failure = $7, notes = $8, went_live = $9, ended_at = $10
		WHERE id = $1 AND attempt = $2 AND ended_at = 0`,
		d.ID, d.Attempt, d.Status, d.Commit, d.BuiltBy, d.Build, d.Failure, d.Notes, d.WentLive, d.EndedAt)
}

// FailDeploy ends a deploy, whoever holds it, unless it has ended already.
func (q *Queries) FailDeploy(ctx context.Context, id string, failure *Failure) error {
	return q.exec(ctx, `UPDATE deploys SET status = 'failed', failure = $2, ended_at = $3 WHERE id = $1 AND ended_at = 0`, id, AsJSON(failure), Now())
}

// SupersedeDeploy ends a pending deploy, or marks a live one as replaced.
func (q *Queries) SupersedeDeploy(ctx context.Context, id string) error {
	return q.supersede(ctx, `id = $2`, id)
}

// supersede numbers its condition's arguments from $2.
func (q *Queries) supersede(ctx context.Context, condition string, args ...any) error {
	return q.exec(ctx, `
		UPDATE deploys SET status = 'superseded', ended_at = CASE ended_at WHEN 0 THEN $1 ELSE ended_at END
		WHERE status NOT IN ('failed', 'superseded') AND `+condition, append([]any{Now()}, args...)...)
}
