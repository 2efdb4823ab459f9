package serving

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// worthWaiting is the longest wait for a restart that a request sits out.
const worthWaiting = 5 * time.Second

// Awake reports whether a request would be served without waiting.
func (s *Site) Awake() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current != nil
}

// Wake waits until the site is awake. If the context ends first, the site goes on waking.
func (s *Site) Wake(ctx context.Context) error {
	instance, err := s.acquire(ctx)
	if err == nil {
		s.release(instance)
	}
	return err
}

// waking is one attempt to start a sleeping app, which every waiting request shares.
type waking struct {
	cancel context.CancelFunc
	done   chan struct{}
	// err is valid once done is closed. Nil tells the waiters to look at the site again.
	err error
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
	backOff := time.Until(restartAt(s.crashes))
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
	return s.start(ctx, Version{Deploy: deploy, Secrets: pinned}, environment, nil)
}
