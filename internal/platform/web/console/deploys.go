package console

import (
	"cmp"
	"net/url"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

// waitSeconds is how long a page's request for news stays open. Over plain HTTP a browser allows only six at once,
// so a tab that has been hidden must soon let go of its own.
const waitSeconds = 5

var deployActions = actions{"redeploy": redeploy, "rollback": rollBack}

func (v *visit) deployPath(id string) string {
	return v.appPath(v.app.Name) + "/deploys/" + url.PathEscape(id)
}

func showDeploys(v *visit) error {
	list, err := ask(v, api.ListDeploys, api.ListDeploysInput{AppRef: v.appRef(), Preview: v.query("preview"), Cursor: v.query("cursor")})
	if err != nil {
		return err
	}
	return v.render(deploysPage(v, list))
}

func showDeploy(v *visit) error {
	progress, err := ask(v, api.WatchDeploy, api.WatchDeployInput{AppRef: v.appRef(), DeployID: v.r.PathValue("deploy")})
	if err != nil {
		return err
	}
	var changes api.Changes
	if commit := progress.Deploy.Commit; commit != "" && commit != progress.LiveBefore {
		// The code of a preview that is gone may be gone too.
		changes, err = ask(v, api.GetChanges, api.GetChangesInput{AppRef: v.appRef(), From: progress.LiveBefore, To: commit})
		if err != nil && api.CodeOf(err) != api.CodeNotFound {
			return err
		}
	}
	return v.render(deployPage(v, progress, changes))
}

// followDeploy answers a deploy's page with what has happened since it last asked.
func followDeploy(v *visit) error {
	progress, err := ask(v, api.WatchDeploy, api.WatchDeployInput{
		AppRef: v.appRef(), DeployID: v.r.PathValue("deploy"),
		Cursor: v.query("cursor"), Status: api.DeployStatus(v.query("status")), WaitSeconds: waitSeconds,
	})
	if err != nil {
		return err
	}
	return v.render(deployNews(v, progress))
}

func deployNewsPath(v *visit, progress api.DeployProgress) string {
	if progress.Done {
		return ""
	}
	return v.deployPath(progress.Deploy.ID) + "/news?" + url.Values{"cursor": {progress.NextCursor}, "status": {string(progress.Deploy.Status)}}.Encode()
}

func redeploy(v *visit) error {
	return v.watch(ask(v, api.RedeployApp, api.RedeployInput{AppRef: v.appRef()}))
}

func rollBack(v *visit) error {
	return v.watch(ask(v, api.RollbackApp, api.RollbackInput{AppRef: v.appRef(), DeployID: v.field("deploy")}))
}

// watch leads to a deploy that has just been accepted.
func (v *visit) watch(deploy api.Deploy, err error) error {
	if err != nil {
		return err
	}
	return v.redirect(v.deployPath(deploy.ID))
}

func deployTitle(deploy api.Deploy) string {
	return cmp.Or(deploy.Message, ui.Words(string(deploy.Kind)))
}

func shipper(deploy api.Deploy) string {
	if deploy.Assistant == "" {
		return deploy.By
	}
	return deploy.By + " with " + deploy.Assistant
}

func shortCommit(commit string) string { return commit[:min(len(commit), 7)] }
