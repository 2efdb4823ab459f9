package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/terminal"
)

// Outcome is a deploy that went live, or one that is still under way when the caller can wait no longer.
type Outcome struct {
	api.Deploy
	// Next is set in the second case.
	Next string `json:"next,omitempty"`
	// LastLine is then the latest line of its log, which says what it is doing or waiting for.
	LastLine string `json:"last_line,omitempty"`
}

// LongPoll is how long the server may hold a call that waits for news, in seconds.
const LongPoll = 25

// WaitForDeploy follows a deploy that the platform has accepted.
func (t *Target) WaitForDeploy(ctx context.Context, id string) (Outcome, error) {
	return t.Follow(ctx, api.Deploy{ID: id})
}

// Follow reports a deploy's progress until it ends. One that never went live is an error.
func (t *Target) Follow(ctx context.Context, deploy api.Deploy) (Outcome, error) {
	if deploy.Warnings = api.JoinWarnings(deploy.Warnings); deploy.Skipped {
		return Outcome{Deploy: deploy}, nil
	}
	waiting, stop := t.waiting(ctx)
	defer stop()

	t.reportStatus(deploy)
	watch := api.WatchDeployInput{DeployID: deploy.ID, WaitSeconds: LongPoll}
	for lastLine := ""; ; {
		watch.Status = deploy.Status
		progress, err := Retry(waiting, t.Progress, func() (api.DeployProgress, error) { return On(waiting, t, api.WatchDeploy, watch) })
		if err != nil && waiting.Err() != nil && ctx.Err() == nil {
			state := "It is not live yet, and goes on without you."
			if deploy.WentLive {
				state = "It is live, and its page is still being checked."
			}
			next := fmt.Sprintf("%s Call wait_for_deploy with deploy_id %q, and the same app or dir, for the outcome.", state, deploy.ID)
			deploy.Status = cmp.Or(deploy.Status, api.Queued)
			return Outcome{Deploy: deploy, Next: next, LastLine: lastLine}, nil
		}
		if err != nil {
			return Outcome{}, explainLostWatch(deploy.ID, err)
		}
		deploy, watch.Cursor = withNotes(progress.Deploy, deploy), progress.NextCursor
		if deploy.Status != watch.Status {
			t.reportStatus(deploy)
		}
		for _, line := range progress.Lines {
			if line != "" {
				lastLine = line
				t.Progress.Report(Step{Line: line})
			}
		}
		if progress.Failure != nil {
			progress.Failure.Warnings = deploy.Warnings
			return Outcome{}, progress.Failure
		}
		if progress.Done {
			return Outcome{Deploy: deploy}, nil
		}
	}
}

// withNotes keeps the notes and warnings that came with a deploy's acceptance, some of which only this computer knows.
func withNotes(deploy, earlier api.Deploy) api.Deploy {
	deploy.Warnings = api.JoinWarnings(deploy.Warnings, earlier.Warnings)
	for _, note := range earlier.Notes {
		if !slices.Contains(deploy.Notes, note) {
			deploy.Notes = append(deploy.Notes, note)
		}
	}
	return deploy
}

func (t *Target) reportStatus(deploy api.Deploy) {
	doing := map[api.DeployStatus]string{api.Queued: "Queued as " + deploy.ID, api.Building: "Building", api.Starting: "Starting"}
	if deploy.Page == api.PageChecking {
		doing[api.Live] = "Live. Checking the page"
	}
	if text := doing[deploy.Status]; text != "" {
		t.Progress.Report(Step{Doing: text, DeployID: deploy.ID, Status: deploy.Status})
	}
}

// explainLostWatch explains that a deploy goes on although nobody is watching it any more.
func explainLostWatch(id string, err error) error {
	failure := terminal.Explain(err)
	if failure.Code == terminal.CodeCancelled || failure.Code == api.CodeServerUnreachable {
		failure.DeployID = id
		failure.Then("The platform had accepted the deploy %s, and finishes it. `ghosty deploys` (or list_deploys) shows how it ends.", id)
	}
	return failure
}

// waiting returns a context that ends when the caller can wait no longer.
func (t *Target) waiting(ctx context.Context) (context.Context, context.CancelFunc) {
	if t.WaitUntil.IsZero() {
		return ctx, func() {}
	}
	ctx, stop := context.WithDeadline(ctx, t.WaitUntil)
	go func() {
		select {
		case <-t.StopWaiting:
			stop()
		case <-ctx.Done():
		}
	}()
	return ctx, stop
}
