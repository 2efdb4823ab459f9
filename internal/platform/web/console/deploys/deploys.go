// Package deploys has the pages of an app's deploys, with their logs, changes and diagnoses.
package deploys

import (
	"cmp"
	"net/url"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

func Path(r *page.Request, id string) string {
	return r.AppPath(r.App.Name) + "/deploys/" + url.PathEscape(id)
}

func ShowList(r *page.Request) error {
	return page.Show(r, api.ListDeploys, api.ListDeploysInput{AppRef: r.AppRef(), Preview: r.Query("preview"), Cursor: r.Query("cursor")}, deploysPage)
}

func Show(r *page.Request) error {
	progress, err := page.Call(r, api.WatchDeploy, api.WatchDeployInput{AppRef: r.AppRef(), DeployID: r.HTTP.PathValue("deploy")})
	if err != nil {
		return err
	}
	var changes api.Changes
	if commit := progress.Deploy.Commit; commit != "" && commit != progress.LiveBefore {
		// The code of a preview that is gone may be gone too.
		changes, err = page.Call(r, api.GetChanges, api.GetChangesInput{AppRef: r.AppRef(), From: progress.LiveBefore, To: commit})
		if err != nil && api.CodeOf(err) != api.CodeNotFound {
			return err
		}
	}
	return r.Render(deployPage(r, progress, changes))
}

func ShowScreenshot(r *page.Request) error {
	return page.Picture(r, api.GetScreenshot, api.ScreenshotInput{AppRef: r.AppRef(), DeployID: r.HTTP.PathValue("deploy")})
}

// Poll answers a deploy's page with what has happened since it last asked.
func Poll(r *page.Request) error {
	progress, err := page.Call(r, api.WatchDeploy, api.WatchDeployInput{
		AppRef: r.AppRef(), DeployID: r.HTTP.PathValue("deploy"),
		Cursor: r.Query("cursor"), Status: api.DeployStatus(r.Query("status")), WaitSeconds: page.LongPollSeconds,
	})
	if err != nil {
		return err
	}
	return r.Render(deployUpdates(r, progress))
}

func deployPollPath(r *page.Request, progress api.DeployProgress) string {
	if progress.Done {
		return ""
	}
	return Path(r, progress.Deploy.ID) + "/news?" + url.Values{"cursor": {progress.NextCursor}, "status": {string(progress.Deploy.Status)}}.Encode()
}

func Redeploy(r *page.Request) error {
	return start(r, api.RedeployApp, api.RedeployInput{AppRef: r.AppRef(), Reapply: r.Field("reapply") != ""})
}

func RollBack(r *page.Request) error {
	return start(r, api.RollbackApp, api.RollbackInput{AppRef: r.AppRef(), DeployID: r.Field("deploy")})
}

func Cancel(r *page.Request) error {
	return start(r, api.CancelDeploy, api.CancelDeployInput{AppRef: r.AppRef(), DeployID: r.Field("deploy")})
}

// start acts on a deploy, and leads to its page.
func start[In any](r *page.Request, op api.Op[In, api.Deploy], in In) error {
	deploy, err := page.Call(r, op, in)
	if err != nil {
		return err
	}
	return r.Redirect(Path(r, deploy.ID))
}

func Title(deploy api.Deploy) string {
	return cmp.Or(deploy.Message, ui.Humanize(string(deploy.Kind)))
}

func Author(deploy api.Deploy) string {
	if deploy.Assistant == "" {
		return deploy.By
	}
	return deploy.By + " with " + deploy.Assistant
}

func shortCommit(commit string) string { return commit[:min(len(commit), 7)] }
