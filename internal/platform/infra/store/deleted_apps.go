package store

import (
	"context"
	"errors"
)

// DeletedApps lists a workspace's deleted apps, the latest first: all of them, or those that a person owns or collaborates on.
func (q *Queries) DeletedApps(ctx context.Context, workspaceID, personID string, every bool) ([]App, error) {
	return all[App](ctx, q.read, `
		SELECT * FROM apps WHERE workspace_id = $1 AND deleted_at > 0
			AND ($3 OR owner_id = $2 OR id IN (SELECT app_id FROM collaborators WHERE person_id = $2))
		ORDER BY deleted_at DESC`, workspaceID, personID, every)
}

// BeginUndelete keeps a deleted app's data from being purged or swept away, while the app stays out of sight.
// It returns ErrNotFound if the app is not deleted, or has been for too long. Call it in a transaction.
func (q *Queries) BeginUndelete(ctx context.Context, id string) error {
	err := q.execOne(ctx, `UPDATE apps SET deleted_at = $2 WHERE id = $1 AND deleted_at >= $3 AND purged_at = 0`, id, Now(), Now().Add(-KeepDeleted))
	if err != nil {
		return err
	}
	return q.OpenEnvironment(ctx, EnvironmentKey{AppID: id}, 0)
}

// FinishUndelete brings an app back under a name, with nothing open to the public. It returns ErrExists if the name is
// taken, and ErrNotFound if the app is back already. Call it in a transaction.
func (q *Queries) FinishUndelete(ctx context.Context, app App, name string) error {
	var former []string
	for _, old := range app.FormerNames.V {
		if err := q.checkNameIsFree(ctx, app, old); err == nil {
			former = append(former, old)
		} else if !errors.Is(err, ErrExists) {
			return err
		}
	}
	err := q.execOne(ctx, `UPDATE apps SET deleted_at = 0, paused_at = 0, name = $2, former_names = $3 WHERE id = $1 AND deleted_at > 0`, app.ID, name, AsJSON(former))
	if err != nil {
		return err
	}
	config := app.Config.V
	config.Name, config.Access, config.PublicPaths = name, app.PrivateAccess, nil
	return q.SetAppConfig(ctx, app.ID, config)
}
