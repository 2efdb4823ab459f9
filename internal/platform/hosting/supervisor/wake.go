package supervisor

import (
	"context"
	"errors"
	"time"
)

// worthWaiting is the longest wait for a restart that a request sits out.
const worthWaiting = 5 * time.Second

// waking is one attempt to start a sleeping app, which every waiting request shares.
type waking struct {
	cancel context.CancelFunc
	done   chan struct{}
	// err is valid once done is closed. Nil tells the waiters to look at the service again.
	err error
}

// wake returns what a request to a service with no instance should wait for. The caller holds mu.
func (s *Service) wake() (*waking, error) {
	switch {
	case s.deployID == "":
		return nil, ErrNotDeployed
	case s.supervisor.ctx.Err() != nil:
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

	ctx, cancel := context.WithCancel(s.supervisor.ctx)
	attempt := &waking{cancel: cancel, done: make(chan struct{})}
	s.waking = attempt
	go func() {
		defer close(attempt.done)
		defer cancel()
		select {
		case <-time.After(backOff):
		case <-ctx.Done():
		}
		instance, err := s.hooks.Wake(ctx)
		if !s.finishWaking(attempt, instance, err) && instance != nil {
			instance.Stop()
		}
	}()
	return attempt, nil
}

// finishWaking reports whether the service took the instance.
func (s *Service) finishWaking(attempt *waking, instance *Instance, err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waking != attempt {
		return false // A deploy, a pause or a removal came first.
	}
	s.waking = nil
	switch {
	case err == nil:
		s.replace(instance, "")
		return true
	case errors.Is(err, ErrBusy), s.supervisor.ctx.Err() != nil:
		attempt.err = ErrBusy
		if s.alwaysOn {
			s.after(worthWaiting, s.restartIfWanted)
		} else {
			s.resumeAfter(resumeRetry)
		}
	default:
		attempt.err = ErrFailing
		s.crashed(FailureOf(err))
	}
	return false
}
