package workflow

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/local/folder"
	"github.com/ghosty/ghosty/internal/remote"
)

// Provision makes whatever the folder's app needs on the platform, and ties the folder to it.
// An app that is named from elsewhere has no config but the one it was provisioned from, so only its state is told.
func (e Env) Provision(ctx context.Context) (api.AppState, error) {
	t, err := e.Target(ctx)
	if err != nil {
		return api.AppState{}, err
	}
	if t.Folder == nil {
		return On(ctx, t, api.GetAppState, api.AppRef{})
	}
	if t.Ref.AppID != "" {
		state, err := t.sync(ctx)
		if api.CodeOf(err) != api.CodeAppNotFound {
			return state, err
		}
	}
	return e.create(ctx, t)
}

// State tells which of an app's pieces are ready. For a folder whose app is not on the platform yet, none is.
func (e Env) State(ctx context.Context) (api.AppState, error) {
	t, err := e.Target(ctx)
	if err != nil {
		return api.AppState{}, err
	}
	if t.Folder == nil {
		return t.state(ctx)
	}
	warnings := make(chan []api.Warning, 1)
	go func() { warnings <- e.folderWarnings(ctx) }()
	state, err := t.state(ctx)
	state.Warnings = api.JoinWarnings(state.Warnings, <-warnings)
	return state, err
}

func (t *Target) state(ctx context.Context) (api.AppState, error) {
	state, err := On(ctx, t, api.GetAppState, api.AppRef{})
	if api.CodeOf(err) != api.CodeAppNotFound || t.Folder == nil || t.here.workspace() != "" {
		return state, err
	}
	state = api.AppState{App: t.Ref.App, Workspace: t.signIn.Workspace, WorkspaceID: t.signIn.WorkspaceID}
	names := []string{"repository", "service", "url"}
	if t.here.config.Database != "" {
		names = slices.Insert(names, 2, "database")
	}
	for _, name := range names {
		state.Pieces = append(state.Pieces, api.Piece{Name: name, Detail: "Not made yet. Run `ghosty deploy`."})
	}
	return state, nil
}

// Provisioned runs a step that needs the folder's app to exist, and makes the app first if it does not.
// For a linked folder that costs nothing: the step is tried, and tried again only if the app turns out to be gone.
func Provisioned[Out any](ctx context.Context, e Env, t *Target, step func() (Out, error)) (Out, error) {
	if t.Folder == nil || t.Ref.AppID != "" {
		out, err := step()
		if t.Folder == nil || api.CodeOf(err) != api.CodeAppNotFound {
			return out, err
		}
	}
	if _, err := e.create(ctx, t); err != nil {
		var none Out
		return none, err
	}
	return step()
}

// create makes the app of a folder that has no link, or whose app was deleted.
// A folder with no link joins an existing app of its name. One whose app was deleted never does.
func (e Env) create(ctx context.Context, t *Target) (api.AppState, error) {
	if t.here.problem != nil {
		return api.AppState{}, t.here.problem
	}
	if err := t.confirmWorkspace(ctx); err != nil {
		return api.AppState{}, err
	}
	name, deleted := t.Ref.App, t.Ref.AppID != ""
	e.report(remote.Step{Doing: "Setting up " + name + " in " + t.signIn.Workspace})

	state, refusal := client.Call(ctx, t.Client, api.CreateApp, api.CreateAppInput{Name: name})
	switch code := api.CodeOf(refusal); {
	case refusal == nil:
		if err := t.saveLink(state); err != nil {
			return state, err
		}
	case code == api.CodeNameTaken && deleted:
		return state, api.Errorf(api.CodeAppNotFound, "The app %q that this folder is tied to has been deleted, and a different app has that name now.", name).
			Then("To work on that one, run `ghosty clone %s` somewhere else. To keep this code as its own app, change \"name\" in %s and delete this folder's .ghosty folder.", name, appconfig.FileName)
	case code == api.CodeNameTaken, code == api.CodeNoAccess && !deleted: // A token for one app may not make others.
	default:
		return state, refusal
	}

	state, err := t.sync(ctx)
	if api.CodeOf(refusal) == api.CodeNameTaken && api.CodeOf(err) == api.CodeNoAccess {
		return state, api.Errorf(api.CodeNoAccess, "The workspace %s already has an app called %q, and it is someone else's.", t.signIn.Workspace, name).
			Then("Choose another \"name\" in %s, or ask its owner to add you as a collaborator.", appconfig.FileName)
	}
	if refusal != nil && api.CodeOf(err) == api.CodeAppNotFound {
		return state, refusal
	}
	return state, err
}

// sync sends the folder's config to an app that exists.
func (t *Target) sync(ctx context.Context) (api.AppState, error) {
	if t.here.problem != nil {
		return api.AppState{}, t.here.problem
	}
	// The config as it was understood: the file itself may be in an encoding that JSON cannot carry.
	config, err := json.Marshal(t.here.config)
	if err != nil {
		return api.AppState{}, err
	}
	state, err := On(ctx, t, api.ProvisionApp, api.ProvisionInput{Config: string(config)})
	if err != nil {
		return state, err
	}
	return state, t.saveLink(state)
}

// saveLink records in the folder which app it is.
func (t *Target) saveLink(app api.AppState) error {
	link := folder.LinkTo(t.Client.Server, app)
	if t.here.link == nil || *t.here.link != link {
		if err := t.Folder.SetLink(link); err != nil {
			return err
		}
	}
	t.here.link, t.Ref.AppID = &link, link.AppID
	if t.here.config.Workspace != "" || t.here.problem != nil {
		return nil
	}
	t.here.config.Workspace = link.Workspace
	return t.Folder.SetConfig("workspace", link.Workspace)
}
