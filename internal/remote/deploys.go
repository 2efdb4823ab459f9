package remote

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// Redeploy builds and deploys the latest shipped code again.
func (t *Target) Redeploy(ctx context.Context, in api.RedeployInput) (Outcome, error) {
	return startAndFollow(ctx, t, api.RedeployApp, in)
}

// Rollback puts an earlier good version back.
func (t *Target) Rollback(ctx context.Context, in api.RollbackInput) (Outcome, error) {
	return startAndFollow(ctx, t, api.RollbackApp, in)
}

func startAndFollow[In any](ctx context.Context, t *Target, op api.Op[In, api.Deploy], in In) (Outcome, error) {
	deploy, err := On(ctx, t, op, in)
	if err != nil {
		return Outcome{}, err
	}
	return t.Follow(ctx, deploy)
}

// DeployChanges is what a deploy changed in the code.
type DeployChanges struct {
	DeployID string `json:"deploy_id,omitempty"`
	// SinceDeploy is the good version that it is compared with, if there is one.
	SinceDeploy string `json:"since_deploy,omitempty"`
	api.Changes
}

// Changes compares a deploy, by default the live app's latest, with the good version before it.
func (t *Target) Changes(ctx context.Context, id string) (DeployChanges, error) {
	if id == "" {
		recent, err := On(ctx, t, api.ListDeploys, api.ListDeploysInput{Limit: 1})
		if err != nil {
			return DeployChanges{}, err
		} else if len(recent.Deploys) == 0 {
			return DeployChanges{}, api.Errorf(api.CodeNotFound, "Nothing has been deployed to the live app yet.").Then("Run `ghosty deploy` (or call deploy_app) first.")
		}
		id = recent.Deploys[0].ID
	}
	progress, err := On(ctx, t, api.WatchDeploy, api.WatchDeployInput{DeployID: id})
	if err != nil {
		return DeployChanges{}, err
	}
	changes, err := On(ctx, t, api.GetChanges, api.GetChangesInput{From: progress.LiveBefore, To: progress.Deploy.Commit})
	return DeployChanges{DeployID: id, SinceDeploy: progress.SinceDeploy, Changes: changes}, err
}
