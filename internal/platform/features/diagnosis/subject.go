package diagnosis

import (
	"context"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/diagnosis/rules"
	"github.com/ghosty/ghosty/internal/platform/hosting/condition"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// findSubject settles what a diagnosis is about: a refused config, a deploy that failed or is under way, the one that
// serves, or nothing. A deploy that was replaced has nothing left to mend, so it stands for its environment.
func (s *Service) findSubject(ctx context.Context, app store.App, deployID string, facts *rules.Facts) error {
	if deployID != "" {
		deploy, err := s.DB.Deploy(ctx, app.ID, deployID)
		if errors.Is(err, store.ErrNotFound) {
			return api.Errorf(api.CodeNotFound, "The app %s has no deploy with that id.", app.Name).Then("`ghosty deploys` lists them.")
		} else if err != nil {
			return fmt.Errorf("find deploy: %w", err)
		}
		facts.Preview, facts.Replaced = deploy.Preview, deploy.Status == api.Superseded
		if !facts.Replaced {
			facts.Deploy = deploy
			return nil
		}
	}

	environment, err := s.DB.Environment(ctx, store.EnvironmentKey{AppID: app.ID, Preview: facts.Preview})
	if errors.Is(err, store.ErrNotFound) {
		return api.Errorf(api.CodeNotFound, "The app %s has no such preview, or no longer has.", app.Name).Then("`ghosty preview list` lists them.")
	} else if err != nil {
		return fmt.Errorf("find environment: %w", err)
	}
	latest, err := s.DB.LatestDeploy(ctx, app.ID, facts.Preview)
	if err == nil && (latest.Status == api.Superseded || latest.Withheld() && environment.DeployID != "") {
		latest, err = s.DB.Deploy(ctx, app.ID, environment.DeployID)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("find latest deploy: %w", err)
	}

	// A restart for a secret leaves code that failed before it as far from live as it was.
	if latest.Kind == api.KindRestart && latest.WentLive && deployID == "" && s.Sites.Status(app.ID, facts.Preview) != api.AppFailing {
		failed, err := s.DB.FailedSinceLive(ctx, environment.EnvironmentKey)
		if err != nil {
			return fmt.Errorf("list failed deploys: %w", err)
		}
		if unshipped, found := condition.Unshipped(failed); found {
			latest = unshipped
		}
	}
	refused, err := s.DB.RefusedConfig(ctx, app.ID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("find refused config: %w", err)
	}
	if refused.RefusedAt > latest.CreatedAt || err == nil && latest.Kind == api.KindRestart && latest.WentLive {
		facts.RefusedConfig = &refused
	} else {
		facts.Deploy = latest
	}
	return nil
}
