package deploys

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/toolchains"
	"github.com/ghosty/ghosty/internal/platform/release"
	"github.com/ghosty/ghosty/internal/problem"
)

// A release is built for the server's Node, Python or Go of its day. When that changes, a restart or a rollback builds
// the same commit again in place of reusing the release, and the server queues such a restart by itself.

const (
	// longestRebuildWait is how long a request to a sleeping app waits for its rebuild.
	longestRebuildWait = 5 * time.Minute
	// firstRebuildRetry doubles after each rebuild that fails.
	firstRebuildRetry = 10 * time.Minute
)

func changeOf(tools *toolchains.Set, base release.Base) *toolchains.Change {
	return tools.Changed(base.Tools, base.Interpreters)
}

// rebuildIfOutdated replaces the release that a restart or a rollback has taken, if the server can no longer be trusted to run it.
// BuiltBy stays, since it is the same version to a later rollback.
func (j *job) rebuildIfOutdated(ctx context.Context) (*toolchains.Change, error) {
	change := changeOf(j.Toolchains, j.deploy.Build.V.Release.Base)
	if change == nil {
		return nil, nil
	}
	j.logf("%s, so %s is built again.", change.What, short(j.deploy.Commit))
	j.deploy.Notes.V = append(j.deploy.Notes.V, change.What+", so the same code was built again.")
	if err := j.Disk.Check(); err != nil {
		return change, err
	}
	return change, j.compile(ctx, change.NodeLine)
}

// blameChange keeps a diagnosis from blaming code that worked until the server changed.
func blameChange(change *toolchains.Change, err error) error {
	failure, ok := errors.AsType[*store.Failure](err)
	if change == nil || !ok {
		return err
	}
	return &store.Failure{Stage: store.StagePlatform, Problem: problem.Problem{
		Cause: fmt.Sprintf("%s, and the app could not be built and started again on what the server has now. The app's code has not changed. %s", change.What, failure.Cause),
		Next:  "Ask the server's administrator to put that version back. Or update the app's dependencies to suit the new one, and deploy: this deploy's log says which.",
	}}
}

// rebuilds is what this server remembers of the deploys that are serving, by their ids.
type rebuilds struct {
	mu    sync.Mutex
	known map[string]*rebuild
}

type rebuild struct {
	base     release.Base
	attempts int
	retryAt  time.Time
}

// RebuildOutdated rebuilds what is serving on a toolchain that has changed: the apps that are awake first, and one at
// a time, so that people's deploys do not queue behind them. Run it every few seconds.
func (s *Service) RebuildOutdated(ctx context.Context) (err error) {
	serving := map[string]bool{}
	var awake, asleep []*routing.Site
	for _, site := range s.Sites.All() {
		serving[site.Route().DeployID] = true
		if site.State().Status == api.AppSleeping {
			asleep = append(asleep, site)
		} else {
			awake = append(awake, site)
		}
	}
	s.rebuilds.mu.Lock()
	maps.DeleteFunc(s.rebuilds.known, func(id string, _ *rebuild) bool { return !serving[id] })
	s.rebuilds.mu.Unlock()
	for _, site := range slices.Concat(awake, asleep) {
		err = errors.Join(err, s.rebuildSite(ctx, site.Route()))
	}
	return err
}

// rebuildApp is for an app that someone is waiting for.
func (s *Service) rebuildApp(appID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if appID == "" || s.ctx.Err() != nil {
		return
	}
	s.workers.Go(func() {
		var err error
		for _, site := range s.Sites.All() {
			if site.Key().AppID == appID {
				err = errors.Join(err, s.rebuildSite(s.ctx, site.Route()))
			}
		}
		if err != nil && s.ctx.Err() == nil {
			slog.Error("rebuild app", "app", appID, "error", err)
		}
	})
}

// rebuildSite queues a restart if one is due, and returns once that has ended.
func (s *Service) rebuildSite(ctx context.Context, site *routing.Route) error {
	if site.DeployID == "" {
		return nil
	}
	deploy, err := s.queueRebuild(ctx, site)
	for err == nil && deploy.ID != "" && deploy.EndedAt == 0 {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(200 * time.Millisecond):
		}
		deploy, err = s.DB.Deploy(ctx, site.AppID, deploy.ID)
	}
	if err == nil && deploy.Status == api.Failed && site.Preview == "" {
		s.RebuildFailed(site.AppID, deploy.Message, deploy.Failure.V.Cause+" "+deploy.Failure.V.Next)
	}
	return err
}

// queueRebuild returns a deploy with no id if none is due.
func (s *Service) queueRebuild(ctx context.Context, site *routing.Route) (none store.Deploy, err error) {
	s.rebuilds.mu.Lock()
	defer s.rebuilds.mu.Unlock()
	known := s.rebuilds.known[site.DeployID]
	if known == nil {
		serving, err := s.DB.Deploy(ctx, site.AppID, site.DeployID)
		if err != nil {
			return none, fmt.Errorf("find live deploy: %w", err)
		}
		known = &rebuild{base: serving.Build.V.Release.Base}
		s.rebuilds.known[site.DeployID] = known
	}
	change := changeOf(s.Toolchains, known.base)
	if change == nil || time.Now().Before(known.retryAt) {
		return none, nil
	}
	// Any deploy that is on its way does the job, and one may have done it since the site was listed.
	pending, pendingErr := s.DB.PendingDeploys(ctx, site.AppID, site.Preview)
	serving, err := s.serving(ctx, store.EnvironmentKey{AppID: site.AppID, Preview: site.Preview})
	if errors.Is(err, store.ErrNotFound) {
		return none, nil
	} else if err = errors.Join(pendingErr, err); err != nil || len(pending) > 0 || serving.ID != site.DeployID {
		return none, err
	}
	known.retryAt = time.Now().Add(firstRebuildRetry << min(known.attempts, 10))
	known.attempts++
	return s.enqueue(ctx, store.Deploy{
		ID: store.NewID("dep"), AppID: site.AppID, Preview: site.Preview, Kind: api.KindRestart, Status: api.Queued,
		Commit: serving.Commit, Message: change.What, Email: store.ByServer, CreatedAt: store.Now(),
	})
}

// AwaitRebuild returns the routing.Provider that holds back the start of an outdated release. Its successor's switch
// ends the wait, and takes the requests that were waiting. If there is to be none, it is started if it can be.
func AwaitRebuild(db *store.Store, tools *toolchains.Set) routing.Provider {
	return func(ctx context.Context, version routing.Version, _ *runner.Spec) error {
		if version.Deploy.Status != api.Live {
			return nil
		}
		change := changeOf(tools, version.Release().Base)
		if change == nil {
			return nil
		}
		ctx, cancel := context.WithTimeoutCause(ctx, longestRebuildWait, supervisor.ErrBusy)
		defer cancel()
		for replaced := false; ; {
			db.Notify(store.TopicRebuild, version.Deploy.AppID)
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-time.After(2 * time.Second):
			}
			latest, err := db.LatestDeploy(ctx, version.Deploy.AppID, version.Deploy.Preview)
			switch {
			case err != nil:
				return fmt.Errorf("find latest deploy: %w", err)
			case replaced: // Only a one-off command is still waiting by now.
				return &problem.Problem{Cause: change.What + ", so the app has just been rebuilt.", Next: "Try again."}
			case latest.Status != api.Failed:
				replaced = latest.Status == api.Live && latest.ID != version.Deploy.ID
			case change.Gone:
				return &problem.Problem{Cause: change.What + ", and the app could not be rebuilt. Its code has not changed.", Next: "`ghosty deploys` lists the attempts, and their logs say why."}
			default:
				return nil
			}
		}
	}
}
