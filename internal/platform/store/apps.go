package store

import (
	"context"

	"github.com/ghosty/ghosty/internal/appconfig"
)

// App is an app's row. It stays after the app is deleted, because the repository is kept.
type App struct {
	ID          string `db:"id"`
	WorkspaceID string `db:"workspace_id"`
	Name        string `db:"name"`
	OwnerID     string `db:"owner_id"`
	// Config is that of the last code to go live, and until then the one last provisioned. A rollback leaves it alone.
	Config JSON[appconfig.Config] `db:"config"`
	// PrivateAccess is the last access that was not public. It holds while going public is not permitted.
	PrivateAccess  appconfig.Access `db:"private_access"`
	PublicApproval JSON[Opening]    `db:"public_approval"`
	CreatedAt      Time             `db:"created_at"`
	DeletedAt      Time             `db:"deleted_at"`
	// PurgedAt is when the last of a deleted app's belongings, other than its repository, was removed.
	PurgedAt Time `db:"purged_at"`
}

// Opening is a part of an app that is open to the public.
type Opening struct {
	WholeApp bool     `json:"whole_app,omitempty"`
	Paths    []string `json:"paths,omitempty"`
}

// NewApp returns an unsaved app that is private to its workspace.
func NewApp(workspaceID, name, ownerID string) App {
	return App{
		ID: NewID("app"), WorkspaceID: workspaceID, Name: name, OwnerID: ownerID, CreatedAt: Now(),
		Config:        AsJSON(appconfig.Config{Name: name, Access: appconfig.AccessWorkspace}),
		PrivateAccess: appconfig.AccessWorkspace,
	}
}

// CreateApp returns ErrExists if the workspace has an app of that name.
func (q *Queries) CreateApp(ctx context.Context, app App) error {
	return q.execRow(ctx, `
		INSERT INTO apps (id, workspace_id, name, owner_id, config, private_access, public_approval, created_at, deleted_at, purged_at)
		VALUES (:id, :workspace_id, :name, :owner_id, :config, :private_access, :public_approval, :created_at, :deleted_at, :purged_at)`, app)
}

// App finds an app by id, even a deleted one.
func (q *Queries) App(ctx context.Context, id string) (App, error) {
	return one[App](ctx, q.read, `SELECT * FROM apps WHERE id = $1`, id)
}

// AppsNamed lists a workspace's apps of one name: the current one first, then deleted ones from the latest.
func (q *Queries) AppsNamed(ctx context.Context, workspaceID, name string) ([]App, error) {
	return all[App](ctx, q.read, `
		SELECT * FROM apps WHERE workspace_id = $1 AND name = $2 ORDER BY deleted_at = 0 DESC, deleted_at DESC`, workspaceID, name)
}

func (q *Queries) IsCollaborator(ctx context.Context, appID, personID string) (bool, error) {
	return one[bool](ctx, q.read, `SELECT EXISTS (SELECT 1 FROM collaborators WHERE app_id = $1 AND person_id = $2)`, appID, personID)
}
