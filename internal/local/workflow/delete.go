package workflow

import (
	"context"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/local/profile"
)

// Delete deletes the app that Env names, never just the folder's. The server checks the confirmation.
func (e Env) Delete(ctx context.Context, confirm string) (api.DeletedApp, error) {
	if e.appName() == "" {
		return api.DeletedApp{}, api.Errorf(api.CodeInvalidInput, "No app was named, so nothing was deleted.").
			Then("Give the app's name, and the same name again as the confirmation.")
	}
	t, err := e.Target(ctx)
	if err != nil {
		return api.DeletedApp{}, err
	}
	for _, other := range t.otherSignIns {
		if hasApp(ctx, other, t.Ref) && hasApp(ctx, t.signIn, t.Ref) {
			return api.DeletedApp{}, api.Errorf(api.CodeWrongWorkspace, "Both %s and %s have an app called %q, so nothing was deleted.",
				describeWorkspace(t.signIn.Workspace, t.signIn.Server), describeWorkspace(other.Workspace, other.Server), t.Ref.App).
				Then("Say which: work from that app's folder, or add --company and --server (a tool takes dir, company and server).")
		}
	}
	return On(ctx, t, api.DeleteApp, api.DeleteAppInput{Confirmation: api.Confirmation{Confirm: confirm}})
}

func hasApp(ctx context.Context, signIn profile.Profile, app api.AppRef) bool {
	_, err := client.Call(ctx, &client.Client{Server: signIn.Server, Token: signIn.Token}, api.GetAppState, app)
	return err == nil
}

// Undelete brings back the app that Env names, by id or as the latest deleted of that name, and waits for it to start.
func (e Env) Undelete(ctx context.Context, as string) (api.UndeletedApp, error) {
	t, err := e.Target(ctx)
	if err != nil {
		return api.UndeletedApp{}, err
	}
	deleted, err := client.Call(ctx, t.Client, api.ListDeletedApps, api.None{})
	if err != nil {
		return api.UndeletedApp{}, err
	}
	// A folder's own app comes first. If that is not deleted, the folder may have been tied to a new app of the name since.
	at := slices.IndexFunc(deleted.Apps, func(app api.DeletedAppEntry) bool { return app.ID == t.Ref.AppID })
	if at < 0 {
		at = slices.IndexFunc(deleted.Apps, func(app api.DeletedAppEntry) bool { return app.Name == t.Ref.App })
	}
	if at >= 0 {
		t.Ref.AppID = deleted.Apps[at].ID
	}
	e.report(Step{Doing: "Bringing back its data"})
	back, err := client.Call(ctx, t.Client, api.UndeleteApp, api.UndeleteAppInput{AppRef: t.Ref, As: as})
	if err != nil || back.DeployID == "" {
		return back, err
	}
	t.Ref = api.AppRef{App: back.App, AppID: back.AppID}
	if started, err := e.Follow(ctx, t, api.Deploy{ID: back.DeployID}); api.CodeOf(err) == api.CodeDeployFailed {
		failure := Explain(err)
		back.Notes = append(back.Notes, "Its data is back, but it did not start. "+failure.Message+" "+failure.Next)
	} else if err != nil {
		return back, err
	} else if started.Next != "" {
		back.Notes = append(back.Notes, started.Next)
	}
	return back, nil
}
