package workflow

import (
	"context"
	"slices"

	"github.com/ghosty/ghosty/api"
)

// Redeploy builds and deploys the latest shipped code again.
func (e Env) Redeploy(ctx context.Context, in api.RedeployInput) (Outcome, error) {
	return startAndFollow(ctx, e, api.RedeployApp, in)
}

// Rollback puts an earlier good version back.
func (e Env) Rollback(ctx context.Context, in api.RollbackInput) (Outcome, error) {
	return startAndFollow(ctx, e, api.RollbackApp, in)
}

func startAndFollow[In any](ctx context.Context, e Env, op api.Op[In, api.Deploy], in In) (Outcome, error) {
	t, err := e.Target(ctx)
	if err != nil {
		return Outcome{}, err
	}
	deploy, err := On(ctx, t, op, in)
	if err != nil {
		return Outcome{}, err
	}
	return e.Follow(ctx, t, deploy)
}

// DeployChanges is what a deploy changed in the code.
type DeployChanges struct {
	DeployID string `json:"deploy_id"`
	// SinceDeploy is the good version that it is compared with, if there is one.
	SinceDeploy string `json:"since_deploy,omitempty"`
	api.Changes
}

// Changes compares a deploy of the live app, by default the latest, with the good version before it.
func (e Env) Changes(ctx context.Context, id string) (DeployChanges, error) {
	const searched = 200
	t, err := e.Target(ctx)
	if err != nil {
		return DeployChanges{}, err
	}
	recent, err := On(ctx, t, api.ListDeploys, api.ListDeploysInput{Limit: searched})
	if err != nil {
		return DeployChanges{}, err
	}
	if len(recent.Deploys) == 0 {
		return DeployChanges{}, api.Errorf(api.CodeNotFound, "Nothing has been deployed to the live app yet.").Then("Run `ghosty deploy` (or call deploy_app) first.")
	}
	at := slices.IndexFunc(recent.Deploys, func(deploy api.Deploy) bool { return id == "" || deploy.ID == id })
	if at < 0 {
		return DeployChanges{}, api.Errorf(api.CodeNotFound, "There is no such deploy among the live app's latest %d.", searched).
			Then("`ghosty deploys` (or list_deploys) lists them. A preview's deploy cannot be compared.")
	}
	deploy := recent.Deploys[at]
	changes, versions := DeployChanges{DeployID: deploy.ID}, api.GetChangesInput{To: deploy.Commit}
	for _, earlier := range recent.Deploys[at+1:] {
		// As in a diagnosis, a restart of the code that went live is passed over. A deploy that failed is compared
		// with what was serving, so that the same code shows as no change.
		if earlier.WentLive && (!deploy.WentLive || earlier.Commit != deploy.Commit) {
			changes.SinceDeploy, versions.From = earlier.ID, earlier.Commit
			break
		}
	}
	changes.Changes, err = On(ctx, t, api.GetChanges, versions)
	return changes, err
}
