package store

import (
	"context"
	"slices"
)

// checkNameIsFree returns ErrExists if a name leads to another app that is not deleted.
func (q *Queries) checkNameIsFree(ctx context.Context, app App, name string) error {
	named, err := q.AppsNamed(ctx, app.WorkspaceID, name)
	if err == nil && len(named) > 0 && named[0].DeletedAt == 0 && named[0].ID != app.ID {
		return ErrExists
	}
	return err
}

// RenameApp returns ErrExists if the name is taken. Call it in a transaction, with the app as that has read it.
func (q *Queries) RenameApp(ctx context.Context, app App, name string) error {
	if err := q.checkNameIsFree(ctx, app, name); err != nil {
		return err
	}
	former := slices.DeleteFunc(append(app.FormerNames.V, app.Name), func(old string) bool { return old == name })
	return q.execOne(ctx, `UPDATE apps SET name = $2, former_names = $3 WHERE id = $1`, app.ID, name, AsJSON(former))
}

// TransferApp keeps the owner before as a collaborator. Call it in a transaction.
func (q *Queries) TransferApp(ctx context.Context, app App, ownerID string) error {
	if err := q.exec(ctx, `DELETE FROM collaborators WHERE app_id = $1 AND person_id = $2`, app.ID, ownerID); err != nil {
		return err
	}
	if err := q.AddCollaborator(ctx, app.ID, app.OwnerID); err != nil {
		return err
	}
	return q.execOne(ctx, `UPDATE apps SET owner_id = $2 WHERE id = $1`, app.ID, ownerID)
}

// SetPaused resumes an app if the time is zero.
func (q *Queries) SetPaused(ctx context.Context, appID string, at Time) error {
	return q.execOne(ctx, `UPDATE apps SET paused_at = $2 WHERE id = $1`, appID, at)
}

// WorkspaceInUse reports whether a workspace has an agent, or an app that is there or can be brought back.
func (q *Queries) WorkspaceInUse(ctx context.Context, id string) (bool, error) {
	return one[bool](ctx, q.read, `
		SELECT EXISTS (SELECT 1 FROM apps WHERE workspace_id = $1 AND (deleted_at = 0 OR deleted_at > $2))
		OR EXISTS (SELECT 1 FROM agents WHERE workspace_id = $1)`, id, Now().Add(-KeepDeleted))
}

// RenameWorkspace returns ErrExists if the name is taken.
func (q *Queries) RenameWorkspace(ctx context.Context, id, name string) error {
	return q.execOne(ctx, `UPDATE workspaces SET name = $2 WHERE id = $1`, id, name)
}

// DeleteWorkspace ends every way into a workspace, and frees its name. The row stays for those of its deleted apps.
// Call it in a transaction.
func (q *Queries) DeleteWorkspace(ctx context.Context, id string) error {
	for _, table := range []string{"members", "links", "join_domains"} {
		if err := q.exec(ctx, `DELETE FROM `+table+` WHERE workspace_id = $1`, id); err != nil {
			return err
		}
	}
	if err := q.exec(ctx, `UPDATE credentials SET revoked_at = $2 WHERE workspace_id = $1 AND revoked_at = 0`, id, Now()); err != nil {
		return err
	}
	return q.execOne(ctx, `UPDATE workspaces SET name = name || '--' || id, deleted_at = $2 WHERE id = $1`, id, Now())
}
