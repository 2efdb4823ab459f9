// Package apps keeps the catalogue: which apps exist, whose they are, who may open them, and whether their pieces are ready.
package apps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/hosting/condition"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/access"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// Statuses tells what an app's live version is doing.
type Statuses interface {
	State(appID, preview string) routing.State
	Warnings(appID string) []api.Warning
}

// Service implements the operations on apps.
type Service struct {
	db       *store.Store
	names    hosts.Names
	statuses Statuses
	hooks    []ops.AppHooks
}

// New returns the service. Hooks run in the order given.
func New(db *store.Store, names hosts.Names, statuses Statuses, hooks ...ops.AppHooks) *Service {
	return &Service{db: db, names: names, statuses: statuses, hooks: hooks}
}

// Bind gives the operations their handlers.
func (s *Service) Bind(r *ops.Registry) {
	ops.Bind(r, api.Whoami, s.whoami)
	ops.Bind(r, api.ListApps, s.list)
	ops.Bind(r, api.GetApp, s.get)
	ops.Bind(r, api.CreateApp, s.Create)
	ops.Bind(r, api.ProvisionApp, s.provision)
	ops.Bind(r, api.GetAppState, s.getState)
	ops.Bind(r, api.TransferApp, s.transfer)
	ops.Bind(r, api.RenameApp, s.rename)
	ops.Bind(r, api.PauseApp, s.pause)
	ops.Bind(r, api.ResumeApp, s.resume)
	ops.Bind(r, api.DeleteApp, s.delete)
	ops.Bind(r, api.ListDeletedApps, s.listDeleted)
	ops.Bind(r, api.UndeleteApp, s.undelete)
	ops.Bind(r, api.RenameWorkspace, s.renameWorkspace)
	ops.Bind(r, api.DeleteWorkspace, s.deleteWorkspace)
	ops.Bind(r, api.ListDeletedWorkspaces, s.listDeletedWorkspaces)
	ops.Bind(r, api.UndeleteWorkspace, s.undeleteWorkspace)
	ops.Bind(r, api.ListCollaborators, s.listCollaborators)
	ops.Bind(r, api.AddCollaborator, s.addCollaborator)
	ops.Bind(r, api.RemoveCollaborator, s.removeCollaborator)
	ops.Bind(r, api.ListPublicRequests, s.listPublicRequests)
	ops.Bind(r, api.ApprovePublic, s.approvePublic)
	ops.Bind(r, api.DenyPublic, s.denyPublic)
	ops.Bind(r, api.RevokePublic, s.revokePublic)
}

func (s *Service) whoami(ctx context.Context, call *ops.Call, _ api.None) (api.Identity, error) {
	owned, err := s.db.OwnedApps(ctx, call.Workspace.ID, call.Person.ID)
	return api.Identity{
		Email: call.Person.Email, Name: call.Person.Name, Role: string(call.Role),
		Workspace: call.Workspace.Name, FormerWorkspaces: call.Workspace.FormerNames.V, WorkspaceID: call.Workspace.ID, Apps: owned,
	}, err
}

func (s *Service) list(ctx context.Context, call *ops.Call, _ api.None) (api.AppList, error) {
	var troubled []string
	var beside errgroup.Group
	beside.Go(func() (err error) {
		troubled, err = s.db.MaybeTroubled(ctx, call.Workspace.ID)
		return err
	})
	entries, err := s.db.Catalogue(ctx, call.Workspace.ID, call.Person)
	if err := errors.Join(err, beside.Wait()); err != nil {
		return api.AppList{}, fmt.Errorf("list apps: %w", err)
	}
	list := api.AppList{Apps: make([]api.App, 0, len(entries))}
	for _, entry := range entries {
		app := s.describe(call, entry)
		if app.CanWork && (app.Status == api.AppFailing || slices.Contains(troubled, app.ID)) {
			if app.Problems, err = s.problems(ctx, app.ID); err != nil {
				return list, err
			}
		}
		list.Apps = append(list.Apps, app)
	}
	return list, nil
}

func (s *Service) get(ctx context.Context, call *ops.Call, _ api.AppRef) (api.AppDetails, error) {
	entry, err := s.db.CatalogueEntry(ctx, call.App, call.Person)
	if err != nil {
		return api.AppDetails{}, fmt.Errorf("find app: %w", err)
	}
	details := api.AppDetails{
		App: s.describe(call, entry), PublicPaths: []string{}, CanManage: call.Role.IsAdmin() || entry.OwnerID == call.Person.ID,
	}
	if details.CanOpen {
		check, _ := s.db.PageCheck(ctx, s.statuses.State(entry.ID, "").DeployID) // It may have had none.
		details.HasScreenshot = check.HasScreenshot
	}
	if details.CanWork {
		details.PublicPaths = append(details.PublicPaths, access.ExposureOf(entry.App, call.Workspace.PublicPolicy).PublicPaths...)
		details.Database, details.FileStorage = string(entry.Config.V.Database), entry.Config.V.FileStorage || len(entry.Config.V.Persist) > 0
		details.Problems, err = s.problems(ctx, entry.ID)
	}
	return details, err
}

func (s *Service) problems(ctx context.Context, appID string) ([]api.Problem, error) {
	return condition.Problems(ctx, s.db, store.EnvironmentKey{AppID: appID}, s.statuses.State(appID, ""))
}

func (s *Service) describe(call *ops.Call, entry store.CatalogueEntry) api.App {
	relation := store.AppAccess{
		App: entry.App, PublicPolicy: call.Workspace.PublicPolicy,
		Role: call.Role, Collaborates: entry.Collaborates, Invited: entry.Invited,
	}
	return api.App{
		ID: entry.ID, Name: entry.Name, Description: entry.Config.V.Description, Owner: entry.Owner,
		URL:          s.names.App(call.Workspace.Name, entry.Name, ""),
		Status:       s.statuses.State(entry.ID, "").Status,
		Access:       string(access.ExposureOf(entry.App, call.Workspace.PublicPolicy).Access),
		CanWork:      access.CanWork(relation, call.Person.ID),
		CanOpen:      access.CanOpen(relation, call.Person.ID),
		DeployedAt:   entry.DeployedAt.Time(),
		Capabilities: capabilities(entry.Config.V),
	}
}

func capabilities(config appconfig.Config) []api.Capability {
	list := []api.Capability{}
	for _, name := range slices.Sorted(maps.Keys(config.Capabilities)) {
		capability := config.Capabilities[name]
		list = append(list, api.Capability{Name: name, Description: capability.Description, Path: capability.Path, Approval: string(capability.Approval)})
	}
	return list
}

// Create makes an empty app that the caller owns, and makes it the call's app.
func (s *Service) Create(ctx context.Context, call *ops.Call, in api.CreateAppInput) (api.AppState, error) {
	if err := appconfig.CheckName(in.Name); err != nil {
		return api.AppState{}, appconfig.Explain(api.CodeInvalidInput, err)
	}
	app := store.NewApp(call.Workspace.ID, in.Name, call.Person.ID)
	err := s.db.Tx(ctx, func(q *store.Queries) error { return q.CreateApp(ctx, app) })
	if errors.Is(err, store.ErrExists) {
		return api.AppState{}, api.Errorf(api.CodeNameTaken, "The workspace %s already has an app named %s, or one that was until it was renamed.", call.Workspace.Name, in.Name).
			Then("Choose another name, or get that app's code with `ghosty clone %s`.", in.Name)
	} else if err != nil {
		return api.AppState{}, fmt.Errorf("create app: %w", err)
	}
	s.db.Notify(store.TopicApp, app.ID)
	call.App = app
	return s.runProvisionHooks(ctx, call, app.Config.V)
}
