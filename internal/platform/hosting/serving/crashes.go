package serving

import (
	"log/slog"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	// stableAfter is how long an app must run for its earlier crashes to stop counting.
	stableAfter = 30 * time.Second
	// crashLoop is how many crashes in a row are worth telling people of.
	crashLoop      = 3
	longestBackOff = time.Minute
)

// restartAt is at once after a first crash, then after 1, 2, 4… seconds.
func restartAt(crashes store.Crashes) time.Time {
	if crashes.InARow < 2 {
		return crashes.At
	}
	return crashes.At.Add(min(time.Second<<min(crashes.InARow-2, 10), longestBackOff))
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
		s.crashes.InARow = 0
	}
	s.replace(nil)
	s.crashed(failure)
}

// crashed records a failure and plans the restart. The caller holds mu.
func (s *Site) crashed(failure *store.Failure) {
	s.crashes = store.Crashes{Last: failure, At: time.Now(), InARow: s.crashes.InARow + 1}
	s.sites.stateChanged()
	slog.Warn("app crashed", "host", s.host, "in_a_row", s.crashes.InARow, "cause", failure.Cause)
	go s.sites.Note(s.key, logs.FailedLabel+failure.Cause)
	if s.crashes.InARow >= crashLoop && s.key.Preview == "" && s.sites.CrashLoop != nil {
		s.sites.CrashLoop(s.key.AppID, s.deployID, failure.Cause)
	}
	s.after(time.Until(restartAt(s.crashes)), s.restartIfWanted)
}

// restartIfWanted leaves an app that nobody is using down until its next request.
func (s *Site) restartIfWanted() {
	if s.current == nil && (s.alwaysOn || time.Since(s.lastUsed) < s.sites.SleepAfter) {
		s.wake()
	}
}
