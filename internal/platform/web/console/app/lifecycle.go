package app

import (
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

// restartPatience is how long a form waits to tell how a restart ended.
const restartPatience = 20 * time.Second

// awaitRestart returns a deploy once it has ended, or as it is by then. With no id it returns the zero value.
func awaitRestart(r *page.Request, id string) (api.Deploy, error) {
	var progress api.DeployProgress
	for until := time.Now().Add(restartPatience); id != "" && !progress.Deploy.Status.Ended() && time.Now().Before(until); {
		in := api.WatchDeployInput{AppRef: r.AppRef(), DeployID: id, Cursor: progress.NextCursor, Status: progress.Deploy.Status, WaitSeconds: page.LongPollSeconds}
		var err error
		if progress, err = page.Call(r, api.WatchDeploy, in); err != nil {
			return api.Deploy{}, err
		}
	}
	return progress.Deploy, nil
}

func Transfer(r *page.Request) error { return changeApp(r, api.TransferApp, appPerson(r)) }

func Rename(r *page.Request) error {
	return changeApp(r, api.RenameApp, api.RenameAppInput{AppRef: r.AppRef(), Name: strings.TrimSpace(r.Field("name"))})
}

func Pause(r *page.Request) error { return changeApp(r, api.PauseApp, r.AppRef()) }

func Resume(r *page.Request) error { return changeApp(r, api.ResumeApp, r.AppRef()) }

func changeApp[In any](r *page.Request, op api.Op[In, api.AppChange], in In) error {
	change, err := page.Call(r, op, in)
	if err != nil {
		return err
	}
	switch restart, err := awaitRestart(r, change.DeployID); {
	case err != nil:
		return err
	case restart.Status == api.Failed:
		r.Warn("But its restart failed. Deploys says why.")
	case restart.ID != "" && !restart.WentLive:
		r.Warn("It is still restarting. Deploys shows how that goes.")
	}
	return r.RedirectWithNotice(r.AppPath(change.App)+"/settings", change.Note)
}
