package deploys

import (
	"context"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func (s *Service) rollback(ctx context.Context, call *ops.Call, in api.RollbackInput) (api.Deploy, error) {
	target, err := s.rollbackTarget(ctx, call.App, in.DeployID)
	if err != nil {
		return api.Deploy{}, err
	}
	return s.goBackTo(ctx, call, target, "Back to "+short(target.Commit),
		"Only the code went back. Stored data was not undone, and secrets and who may open the app stay as they are now.")
}

// goBackTo queues the start of an earlier deploy's release.
func (s *Service) goBackTo(ctx context.Context, call *ops.Call, target store.Deploy, message string, notes ...string) (api.Deploy, error) {
	const instead = "Pick a later one from `ghosty deploys`, or check out the commit %s in a clone and deploy its files."
	if whole, err := s.hasLayers(ctx, call.App.ID, target.Build.V.Release.AllLayers()); err != nil {
		return api.Deploy{}, err
	} else if !whole {
		return api.Deploy{}, api.Errorf(api.CodeNotFound, "That version is no longer kept: only the last %d are.", keptReleases).Then(instead, short(target.Commit))
	}

	deploy := newDeploy(call.Caller, call.App.ID, api.KindRollback)
	deploy.Commit, deploy.Build, deploy.BuiltBy = target.Commit, target.Build, target.BuiltBy
	deploy.Message, deploy.Notes.V = message, notes
	deploy, err := s.enqueue(ctx, deploy)
	return s.describe(call, deploy), err
}

// rollbackTarget defaults to whatever served just before the current release first did.
// So one rollback after another goes further back, and never returns to the version that was fled.
func (s *Service) rollbackTarget(ctx context.Context, app store.App, id string) (store.Deploy, error) {
	if id != "" {
		target, err := s.find(ctx, app, id)
		if err == nil && (!target.WentLive || target.Preview != "") {
			err = api.Errorf(api.CodeInvalidInput, "That deploy never served the live app, so there is nothing of it to go back to.").
				Then("Pick one that went live from `ghosty deploys`, or name none to get the previous version.")
		}
		return target, err
	}

	current, err := s.serving(ctx, store.EnvironmentKey{AppID: app.ID})
	if errors.Is(err, store.ErrNotFound) {
		return current, notDeployed(app)
	} else if err != nil {
		return current, fmt.Errorf("find live deploy: %w", err)
	}
	target, err := s.DB.LiveBefore(ctx, app.ID, current.BuiltBy)
	if errors.Is(err, store.ErrNotFound) {
		return target, api.Errorf(api.CodeNotFound, "The app %s has no earlier version to go back to.", app.Name).Then("Fix the code and deploy again.")
	}
	return target, err
}

func (s *Service) hasLayers(ctx context.Context, appID string, layers []string) (bool, error) {
	for _, layer := range layers {
		if has, err := s.Layers.HasLayer(ctx, appID, layer); err != nil || !has {
			return false, err
		}
	}
	return true, nil
}
