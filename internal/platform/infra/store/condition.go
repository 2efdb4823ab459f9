package store

import "context"

// FailedSinceLive lists an environment's latest failed deploys that no later one has made good, newest first.
// New code or a rollback makes good every deploy before it, and a restart only the restarts.
func (q *Queries) FailedSinceLive(ctx context.Context, key EnvironmentKey) ([]Deploy, error) {
	return all[Deploy](ctx, q.read, `
		SELECT * FROM deploys WHERE app_id = $1 AND preview = $2 AND status = 'failed'
		AND number > COALESCE((SELECT number FROM deploys WHERE app_id = $1 AND preview = $2 AND went_live AND kind <> 'restart' ORDER BY number DESC LIMIT 1), 0)
		AND (kind <> 'restart' OR number > COALESCE((SELECT number FROM deploys WHERE app_id = $1 AND preview = $2 AND went_live ORDER BY number DESC LIMIT 1), 0))
		ORDER BY number DESC LIMIT 100`, key.AppID, key.Preview)
}

// MaybeTroubled lists the ids of a workspace's apps, without those of which the store surely knows no problem.
func (q *Queries) MaybeTroubled(ctx context.Context, workspaceID string) ([]string, error) {
	return all[string](ctx, q.read, `
		SELECT a.id FROM apps a WHERE a.workspace_id = $1 AND a.deleted_at = 0 AND (
			a.id IN (SELECT app_id FROM refused_configs)
			OR a.id IN (SELECT e.app_id FROM environments e JOIN page_checks c ON c.deploy_id = e.deploy_id WHERE c.finding LIKE '%"broken"%')
			OR a.id IN (SELECT app_id FROM datasets WHERE undone LIKE '%"columns"%')
			OR (SELECT status FROM deploys WHERE app_id = a.id AND preview = '' AND (status = 'failed' OR went_live AND kind <> 'restart')
				ORDER BY number DESC LIMIT 1) = 'failed'
		)`, workspaceID)
}

// ByServer stands in place of an address on a deploy that nobody asked for.
const ByServer = "Ghosty"
