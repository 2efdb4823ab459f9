package workflow

import (
	"context"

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
