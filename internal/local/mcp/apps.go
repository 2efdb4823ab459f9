package mcp

import (
	"context"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
)

func appTools() []tool {
	type provisionArgs struct {
		placeArgs
		appArgs
	}
	return []tool{
		define("list_apps", reads, "The workspace's apps, with their addresses and the capabilities each offers.", listApps),
		define("get_app_state", reads, "Each piece the app needs (repository, service, database, url) and whether it is ready.",
			func(ctx context.Context, env workflow.Env, _ appArgs) (api.AppState, error) { return env.State(ctx) }),
		define("provision_app", adds, "Create or sync what app.config.json needs on the platform, without deploying.",
			func(ctx context.Context, env workflow.Env, in provisionArgs) (api.AppState, error) {
				return in.choose(env).Provision(ctx)
			}),
		operation(api.AddCollaborator, "They can then read its code and act on it."),
		operation(api.InviteViewer, "Returns the link to send them."),
		operation(api.ListDomains, ""),
		operation(api.AddDomain, "Admins only, and only a domain that the person names."),
		operation(api.VerifyDomain, ""),
		define("delete_app", replaces, "Delete an app and its data, only when the person asks. After 7 days only its code is left.",
			func(ctx context.Context, env workflow.Env, in deleteArgs) (api.DeletedApp, error) {
				env.App = in.App
				return in.choose(env).Delete(ctx, in.Confirm)
			}),
		define("undelete_app", adds, api.UndeleteApp.Summary,
			func(ctx context.Context, env workflow.Env, in api.UndeleteAppInput) (api.UndeletedApp, error) {
				return env.Undelete(ctx, in.As)
			}),
	}
}

type deleteArgs struct {
	App     string `json:"app"`
	Confirm string `json:"confirm" jsonschema:"The app's exact name, again."`
	placeArgs
	dirArgs
}

type listAppsArgs struct {
	Search string `json:"search,omitempty" jsonschema:"Text in a name, description or capability."`
	cursorArgs
	dirArgs
}

func listApps(ctx context.Context, env workflow.Env, in listAppsArgs) (map[string]any, error) {
	catalogue, err := workflow.Call(ctx, env, api.ListApps, api.None{})
	if err != nil {
		return nil, err
	}
	apps := slices.DeleteFunc(catalogue.Apps, func(app api.App) bool { return !mentions(app, in.Search) })
	return pageByName("apps", apps, func(app api.App) string { return app.Name }, in.Cursor), nil
}

func mentions(app api.App, text string) bool {
	words := []string{app.Name, app.Description}
	for _, capability := range app.Capabilities {
		words = append(words, capability.Name, capability.Description)
	}
	return strings.Contains(strings.ToLower(strings.Join(words, "\n")), strings.ToLower(text))
}
