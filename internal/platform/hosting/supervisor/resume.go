package supervisor

import (
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// resumeRetry is how often an app that should be running looks for room.
const resumeRetry = time.Minute

// Restore takes over what a server that has ended last reported: its crashes still count, and what ran starts again.
func (s *Service) Restore(report store.SiteReport) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if report.DeployID != s.deployID || s.current != nil {
		return
	}
	if s.crashes.Last == nil {
		s.crashes = report.Crashes
		if !report.AwakeSince.IsZero() && time.Since(report.AwakeSince) > stableAfter {
			s.crashes.InARow = 0
		}
	}
	if report.Resume {
		s.resume, s.scheduler = true, report.Scheduler
		s.resumeAfter(time.Until(restartAt(s.crashes)))
	}
	s.hooks.Changed()
}

// resumeAfter plans a start that no request waits for. The caller holds mu.
func (s *Service) resumeAfter(delay time.Duration) {
	s.after(delay, func() {
		worst := leaving
		if s.scheduler != "" {
			worst = idle
		}
		go s.resumeIfRoom(worst)
	})
}

// resumeIfRoom takes at most half of the slots, so that apps which people are waiting for go first.
func (s *Service) resumeIfRoom(worst use) {
	supervisor := s.supervisor
	select {
	case supervisor.resuming <- struct{}{}:
		defer func() { <-supervisor.resuming }()
	case <-supervisor.ctx.Done():
		return
	}
	supervisor.measuring.Lock()
	_, fits := supervisor.roomForOneMore(worst)
	supervisor.measuring.Unlock()

	var wait *waking
	s.mu.Lock()
	switch {
	case !s.resume || s.current != nil || s.waking != nil:
	case fits:
		wait, _ = s.wake()
	default:
		s.resumeAfter(resumeRetry)
	}
	s.mu.Unlock()
	if wait != nil {
		select {
		case <-wait.done:
		case <-time.After(longestSlot):
		}
	}
}
