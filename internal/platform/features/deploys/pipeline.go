package deploys

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// maxAttempts stops a deploy that takes the server down with it from doing so for ever.
const maxAttempts = 10

// job is one attempt at a claimed deploy. Its stages fill in the deploy as they go.
type job struct {
	*Service
	deploy store.Deploy
	app    store.App
	route  *routing.Route
	log    io.Writer
}

// run takes a claimed deploy to its end. It returns an error only if that end could not be recorded.
func (s *Service) run(ctx context.Context, deploy store.Deploy) error {
	log := s.Logs.Writer(logs.Deploy(deploy.AppID, deploy.ID))
	defer log.Close()
	j := &job{Service: s, deploy: deploy, log: log}

	began := time.Now()
	err := j.run(ctx)
	switch {
	case err == nil:
		slog.Info("deploy live", "deploy", deploy.ID, "url", j.route.URL, "took", time.Since(began).Round(time.Millisecond))
	case s.ctx.Err() != nil:
		s.releaseLease(deploy)
		return s.ctx.Err()
	case ctx.Err() != nil, errors.Is(err, errClaimLost):
		return nil
	case errors.Is(err, errNothingToRestart):
		err = s.DB.SupersedeDeploy(ctx, deploy.ID)
	default:
		err = j.fail(ctx, supervisor.FailureOf(err))
	}
	s.DB.Notify(store.TopicDeploy, deploy.AppID)
	if errors.Is(err, errClaimLost) {
		return nil
	}
	return err
}

var (
	errClaimLost        = errors.New("the deploy was superseded, cancelled or taken over")
	errNothingToRestart = errors.New("nothing is live")
)

func (j *job) run(ctx context.Context) (err error) {
	if j.deploy.Attempt > maxAttempts {
		return fmt.Errorf("deploy %s was interrupted %d times", j.deploy.ID, maxAttempts)
	}
	if j.deploy.Attempt > 1 {
		j.logf("The server restarted, so this deploy starts again.")
	}
	if j.app, err = j.DB.App(ctx, j.deploy.AppID); err != nil {
		return fmt.Errorf("find app: %w", err)
	}
	if j.route, err = j.findRoute(ctx); err != nil {
		return err
	}

	if makesRelease(j.deploy) {
		if err = j.build(ctx); err == nil {
			err = j.warnOfSecretsInSource(ctx)
		}
	} else {
		err = j.reuseRelease(ctx)
	}
	if err != nil {
		return err
	}
	change, err := j.rebuildIfOutdated(ctx)
	if err == nil {
		err = j.release(ctx)
	}
	return blameChange(change, err)
}

func (j *job) findRoute(ctx context.Context) (*routing.Route, error) {
	if j.Sites.Find(j.app.ID, j.deploy.Preview) == nil {
		// Another server may have made the address so lately that its notice has not come.
		if err := j.Sites.Reload(ctx, j.app.ID); err != nil {
			return nil, err
		}
	}
	site := j.Sites.Find(j.app.ID, j.deploy.Preview)
	if site == nil {
		return nil, errors.New("the deploy's address is gone")
	}
	return site.Route(), nil
}

// reuseRelease readies a rollback, which names its release, or a restart, which takes whichever is live when it runs.
func (j *job) reuseRelease(ctx context.Context) error {
	if j.deploy.Kind == api.KindRollback {
		j.logf("Going back to %s, with no build.", short(j.deploy.Commit))
		return nil
	}
	current, err := j.serving(ctx, keyOf(j.deploy))
	if errors.Is(err, store.ErrNotFound) {
		return errNothingToRestart
	} else if err != nil {
		return fmt.Errorf("find live deploy: %w", err)
	}
	j.deploy.Commit, j.deploy.Build, j.deploy.BuiltBy = current.Commit, current.Build, current.BuiltBy
	j.logf("Restarting %s with the current secrets.", short(j.deploy.Commit))
	return nil
}

func (j *job) fail(ctx context.Context, failure *store.Failure) error {
	// A cause may quote the app's files or its output.
	redactor, err := j.Secrets.Redactor(ctx, j.deploy.AppID)
	if err != nil {
		failure = supervisor.FailureOf(err)
	}
	failure.Cause, failure.Next = redactor.String(failure.Cause), redactor.String(failure.Next)
	for i, address := range failure.Refused {
		failure.Refused[i] = redactor.String(address)
	}

	j.logf(logs.FailedLabel+"%s", failure.Cause)
	j.deploy.Status, j.deploy.Failure.V, j.deploy.EndedAt = api.Failed, failure, store.Now()
	if j.deploy.Kind == api.KindRollback {
		j.deploy.Notes.V = nil
	}
	if err = j.save(ctx, &j.DB.Queries, j.deploy); err == nil && j.DeployFailed != nil {
		j.DeployFailed(j.deploy)
	}
	return err
}

// save records progress, if the deploy is still this job's.
func (j *job) save(ctx context.Context, q *store.Queries, deploy store.Deploy) error {
	err := q.SaveDeploy(ctx, deploy)
	if errors.Is(err, store.ErrNotFound) {
		return errClaimLost
	}
	return err
}

// logf adds a line of the platform's own to the deploy's log.
func (j *job) logf(format string, args ...any) {
	fmt.Fprintf(j.log, logs.StepMark+format+"\n", args...)
}
