package deploys

import (
	"context"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/problem"
)

// cancelDeploy ends a deploy's row. Whichever server works on it hears of that, and stops.
func (s *Service) cancelDeploy(ctx context.Context, call *ops.Call, in api.CancelDeployInput) (api.Deploy, error) {
	if in.DeployID == "" {
		pending, err := s.DB.PendingDeploys(ctx, call.App.ID, in.Preview)
		if err != nil {
			return api.Deploy{}, fmt.Errorf("list pending deploys: %w", err)
		} else if len(pending) == 0 {
			return api.Deploy{}, api.Errorf(api.CodeNotFound, "No deploy of %s is under way there, so nothing was cancelled.", call.App.Name).
				Then("`ghosty deploys` shows how the last ones ended. For a preview's deploy, name the preview.")
		}
		in.DeployID = pending[0].ID
	}
	deploy, err := s.find(ctx, call.App, in.DeployID)
	if err != nil {
		return api.Deploy{}, err
	}
	if err := s.DB.FailDeploy(ctx, deploy.ID, cancellation(deploy, call.Person.Email)); err != nil {
		return api.Deploy{}, fmt.Errorf("cancel deploy: %w", err)
	}
	s.DB.Notify(store.TopicDeploy, call.App.ID)
	if deploy, err = s.find(ctx, call.App, deploy.ID); err != nil {
		return api.Deploy{}, err
	}
	if failure := deploy.Failure.V; failure == nil || failure.Reason != store.ReasonCancelled {
		return api.Deploy{}, api.Errorf(api.CodeInvalidInput, "That deploy has already ended, as %s, so nothing was cancelled.", deploy.Status).
			Then("To put the version before the live one back, run `ghosty rollback`.")
	}
	// The next deploy may be waiting here for one that another server had.
	s.startWorker(keyOf(deploy))
	return s.describe(call, deploy), nil
}

func cancellation(deploy store.Deploy, by string) *store.Failure {
	failure := &store.Failure{Stage: store.StageQueue, Reason: store.ReasonCancelled, Problem: problem.Problem{
		Cause: fmt.Sprintf("The deploy was cancelled by %s.", by),
		Next:  "Deploy again when you are ready.",
	}}
	build := deploy.Build.V
	switch {
	case deploy.Kind == api.KindRestart:
		failure.Cause += " The changed secret is stored, and the app gets it at its next deploy."
	case makesRelease(deploy) && deploy.Status == api.Starting && (build.Config.Database != "" || build.Release.Migrate != ""):
		failure.Cause += " If it had begun to migrate the database, whatever was committed stays applied."
		failure.Next += " `ghosty snapshots list` shows the restore points."
	}
	return failure
}
