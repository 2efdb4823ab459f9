package deploys

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/problem"
)

const (
	// hangTime is how long a migration command must do nothing, with no query under way, to be taken for hung.
	hangTime = 30 * time.Second
	hangPoll = 2 * time.Second
)

// hangWatcher is the runner of a deploy's migration commands. It reports one that hangs, and ends it for a later deploy.
type hangWatcher struct {
	runner.Runner
	job *job
	// ownsDatabase is false if the command may be waiting on a database elsewhere, whose work cannot be seen from here.
	ownsDatabase bool
	stop         context.CancelCauseFunc
}

// prepareData runs Prepare with a hangWatcher.
func (j *job) prepareData(ctx context.Context, version routing.Version) (notes []string, lasting string, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx = runner.WithWrapper(ctx, func(r runner.Runner) runner.Runner {
		return hangWatcher{r, j, version.Config().Database != "" || len(version.Secrets) == 0, stop}
	})
	notes, lasting, err = j.Data.Prepare(ctx, version, j.log)
	if hung, ok := errors.AsType[*store.Failure](context.Cause(ctx)); ok && err != nil {
		err = hung
	}
	return notes, lasting, err
}

func (w hangWatcher) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	if spec.Command == "" {
		return w.Runner.Start(ctx, spec)
	}
	countWaiting := runner.WatchRequests(&spec)
	process, err := w.Runner.Start(ctx, spec)
	if err == nil {
		go w.watch(ctx, countWaiting(process))
	}
	return process, err
}

func (w hangWatcher) watch(ctx context.Context, process runner.Process) {
	before, worked, reported := process.Activity(), time.Now(), false
	for {
		select {
		case <-process.Done():
			return
		case <-time.After(hangPoll):
		}
		now := process.Activity()
		if now.WorkedSince(before, hangPoll) {
			worked = time.Now()
		}
		if before = now; time.Since(worked) < hangTime {
			continue
		}
		if !reported {
			reported = true
			w.job.logf("The migration command seems to hang: it has done nothing for %v. A script must close its database connection and exit. `ghosty cancel %s` stops it.", hangTime, w.job.deploy.ID)
		}
		// No statement is running, so the database undoes only a transaction that was left open.
		if pending, _ := w.job.DB.PendingDeploys(ctx, w.job.app.ID, w.job.deploy.Preview); len(pending) > 1 && w.ownsDatabase {
			w.stop(&store.Failure{Stage: store.StageMigrate, Reason: store.ReasonTimedOut, Problem: problem.Problem{
				Cause: fmt.Sprintf("The migration command hung, and was stopped so that the deploy %s could go on.", pending[1].ID),
				Next:  "Make it exit when it is done: close its database connection, as with client.end(), and ask no questions. Then deploy again.",
			}})
		}
	}
}
