package deploys

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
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
	unanswered := new(atomic.Int32)
	spec.Services = slices.Clone(spec.Services)
	for i, service := range spec.Services {
		spec.Services[i].Serve = func(listener net.Listener) { service.Serve(requestListener{listener, unanswered}) }
	}
	process, err := w.Runner.Start(ctx, spec)
	if err == nil {
		go w.watch(ctx, process, unanswered)
	}
	return process, err
}

func (w hangWatcher) watch(ctx context.Context, process runner.Process, unanswered *atomic.Int32) {
	before, worked, reported := process.Activity(), time.Now(), false
	for {
		select {
		case <-process.Done():
			return
		case <-time.After(hangPoll):
		}
		now := process.Activity()
		if now.WorkedSince(before, hangPoll) || unanswered.Load() > 0 {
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

// requestListener counts the connections that wait for an answer.
type requestListener struct {
	net.Listener
	unanswered *atomic.Int32
}

func (l requestListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &requestConn{Conn: conn, unanswered: l.unanswered}, nil
}

type requestConn struct {
	net.Conn
	unanswered               *atomic.Int32
	begun, postgres, waiting atomic.Bool
}

// readyForQuery ends PostgreSQL's answer, with one more byte. Notices may come long before it.
const readyForQuery = "Z\x00\x00\x00\x05"

func (c *requestConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && !c.begun.Swap(true) {
		c.postgres.Store(p[0] == 0) // Its first message starts with a length, and HTTP's with a word.
	}
	if n > 0 && !c.waiting.Swap(true) {
		c.unanswered.Add(1)
	}
	return n, err
}

func (c *requestConn) Write(p []byte) (int, error) {
	if !c.postgres.Load() || len(p) > 0 && bytes.HasSuffix(p[:len(p)-1], []byte(readyForQuery)) {
		c.answered()
	}
	return c.Conn.Write(p)
}

func (c *requestConn) Close() error {
	c.answered()
	return c.Conn.Close()
}

func (c *requestConn) answered() {
	if c.waiting.Swap(false) {
		c.unanswered.Add(-1)
	}
}
