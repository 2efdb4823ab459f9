package serving

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/ghosty/ghosty/internal/platform/logs"
	"github.com/ghosty/ghosty/internal/platform/runner"
	"github.com/ghosty/ghosty/internal/platform/store"
)

const (
	// stableAfter is how long an app must run for its earlier crashes to stop counting.
	stableAfter = 30 * time.Second
	// crashLoop is how many crashes in a row are worth telling people of.
	crashLoop = 3
	// longestBackOff bounds the wait between restarts, and worthWaiting is the longest of them that a request sits out.
	longestBackOff = time.Minute
	worthWaiting   = 5 * time.Second
)

// waking is one attempt to start a sleeping app, which every waiting request shares.
type waking struct {
	cancel context.CancelFunc
	done   chan struct{}
	// err is valid once done is closed. Nil tells the waiters to look at the site again.
	err error
}

// crashes is a version's record of ending by itself.
type crashes struct {
	last   *store.Failure
	at     time.Time
	inARow int
}

// restartAt is at once after a first crash, then after 1, 2, 4… seconds.
func (c crashes) restartAt() time.Time {
	if c.inARow < 2 {
		return c.at
	}
	return c.at.Add(min(time.Second<<min(c.inARow-2, 10), longestBackOff))
}

// failing reports an app that is down after a crash, or up again but not yet past a run of them.
func (c crashes) failing(current *Instance) bool {
	if current == nil {
		return c.inARow > 0
	}
	return c.inARow > 1 && time.Since(current.startedAt) < stableAfter
}

// wake returns what a request to a site with no instance should wait for. The caller holds mu.
func (s *Site) wake() (*waking, error) {
	switch {
	case s.deployID == "":
		return nil, ErrNotDeployed
	case s.sites.ctx.Err() != nil:
		return nil, ErrBusy
	case s.paused != nil:
		return &waking{done: s.paused}, nil
	case s.waking != nil:
		return s.waking, nil
	}
	backOff := time.Until(s.crashes.restartAt())
	if backOff > worthWaiting {
		return nil, ErrFailing
	}

	ctx, cancel := context.WithCancel(s.sites.ctx)
	attempt := &waking{cancel: cancel, done: make(chan struct{})}
	s.waking = attempt
	go func() {
		defer close(attempt.done)
		defer cancel()
		select {
		case <-time.After(backOff):
		case <-ctx.Done():
		}
		instance, err := s.sites.startAgain(ctx, s.key)
		if !s.finishWaking(attempt, instance, err) && instance != nil {
			instance.Stop()
		}
	}()
	return attempt, nil
}

// finishWaking reports whether the site took the instance.
func (s *Site) finishWaking(attempt *waking, instance *Instance, err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waking != attempt {
		return false // A deploy, a pause or a removal came first.
	}
	s.waking = nil
	switch {
	case err == nil:
		s.replace(instance)
		return true
	case errors.Is(err, ErrBusy), s.sites.ctx.Err() != nil:
		attempt.err = ErrBusy
		s.after(worthWaiting, s.restartIfWanted)
	default:
		attempt.err = ErrFailing
		s.crashed(FailureOf(err))
	}
	return false
}

// watch notices an instance that ends while it is still the one serving.
func (s *Site) watch(instance *Instance) {
	if instance.process == nil {
		return
	}
	failure := instance.exitFailure(store.StageRun)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != instance || s.sites.ctx.Err() != nil {
		return
	}
	if time.Since(instance.startedAt) > stableAfter {
		s.crashes.inARow = 0
	}
	s.replace(nil)
	s.crashed(failure)
}

// crashed records a failure and plans the restart. The caller holds mu.
func (s *Site) crashed(failure *store.Failure) {
	s.crashes = crashes{last: failure, at: time.Now(), inARow: s.crashes.inARow + 1}
	slog.Warn("app crashed", "host", s.host, "in_a_row", s.crashes.inARow, "cause", failure.Cause)
	go s.sites.Note(s.key, logs.FailedLabel+failure.Cause)
	if s.crashes.inARow >= crashLoop && s.key.Preview == "" && s.sites.CrashLoop != nil {
		s.sites.CrashLoop(s.key.AppID, s.deployID, failure.Cause)
	}
	s.after(time.Until(s.crashes.restartAt()), s.restartIfWanted)
}

// restartIfWanted leaves an app that nobody is using down until its next request.
func (s *Site) restartIfWanted() {
	if s.current == nil && (s.alwaysOn || time.Since(s.lastUsed) < s.sites.SleepAfter) {
		s.wake()
	}
}

// startAgain starts the version that the store says an environment serves.
func (s *Sites) startAgain(ctx context.Context, key store.EnvironmentKey) (*Instance, error) {
	environment, err := s.DB.Environment(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("find environment: %w", err)
	}
	deploy, err := s.DB.Deploy(ctx, key.AppID, environment.DeployID)
	if err != nil {
		return nil, fmt.Errorf("find deploy: %w", err)
	}
	pinned, err := s.Secrets.Pinned(environment)
	if err != nil {
		return nil, err
	}
	return s.start(ctx, Version{Deploy: deploy, Secrets: pinned}, environment.Port, nil)
}

// FailureOf returns the app's own failure in an error, or else logs the error and returns a fault of the platform.
func FailureOf(err error) *store.Failure {
	if failure, ok := errors.AsType[*store.Failure](err); ok {
		return failure
	}
	if refusal, ok := errors.AsType[*runner.Refusal](err); ok {
		return &store.Failure{Stage: store.StagePlatform, Cause: refusal.Problem, Next: refusal.Fix}
	}
	fault := &store.Failure{
		Stage: store.StagePlatform,
		Cause: "The platform failed. The app's code is not the cause.",
		Next:  "Run `ghosty redeploy`. If it happens again, ask the server's administrator to look at the server's log.",
	}
	switch {
	case errors.Is(err, ErrBusy):
		fault.Cause = "The server has no memory left to start the app. The app's code is not the cause."
	case store.IsDiskFull(err):
		fault.Cause = "The server's disk is full. The app's code is not the cause."
		fault.Next = "Ask the server's administrator to free some space, then run `ghosty redeploy`."
	}
	slog.Error("platform fault", "error", err)
	return fault
}
