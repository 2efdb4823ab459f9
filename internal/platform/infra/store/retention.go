package store

import (
	"context"
	"errors"
)

// PruneAudit deletes the records made before a time, a few at once so that other writes need not wait.
func (q *Queries) PruneAudit(ctx context.Context, before Time) error {
	for {
		// Ids sort by time, so only the oldest are looked at.
		err := q.execOne(ctx, `DELETE FROM audit WHERE at < $1 AND id IN (SELECT id FROM audit ORDER BY id LIMIT 1000)`, before)
		if errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// CommitsDeployedSince lists the commits of an app's deploys, in any environment, from a time on.
func (q *Queries) CommitsDeployedSince(ctx context.Context, appID string, since Time) ([]string, error) {
	return all[string](ctx, q.read, `SELECT DISTINCT commit_id FROM deploys WHERE app_id = $1 AND created_at >= $2 AND commit_id <> ''`, appID, since)
}
