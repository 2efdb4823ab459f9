package serving

import (
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// State is what a site is doing, on all servers together.
type State struct {
	Status   api.AppStatus
	DeployID string
	Static   bool
	// Crash is the last time this version ended by itself or would not start, at CrashedAt. Crashes counts those in a row.
	Crash     *store.Failure
	CrashedAt time.Time
	Crashes   int
}

// Status tells what a site is doing.
func (s *Sites) Status(appID, preview string) api.AppStatus {
	return s.State(appID, preview).Status
}

// State is Status in more detail.
func (s *Sites) State(appID, preview string) State {
	if site := s.Find(appID, preview); site != nil {
		return site.State()
	}
	return State{Status: api.AppNotDeployed}
}

// State tells what the site is doing, without waking it.
func (s *Site) State() State {
	own, static := s.report()
	seen := combine(own, s.sites.others.of(own.DeployID))
	state := State{
		Status: api.AppSleeping, DeployID: own.DeployID, Static: static,
		Crash: seen.Crashes.Last, CrashedAt: seen.Crashes.At, Crashes: seen.Crashes.InARow,
	}
	switch {
	case own.DeployID == "":
		state.Status = api.AppNotDeployed
	case isFailing(seen):
		state.Status = api.AppFailing
	case !seen.AwakeSince.IsZero(), static:
		state.Status = api.AppRunning
	}
	return state
}

// report is what this server alone has seen of the site.
func (s *Site) report() (report store.SiteReport, static bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	report = store.SiteReport{DeployID: s.deployID, Crashes: s.crashes}
	if s.current != nil {
		report.AwakeSince = s.current.startedAt
	}
	return report, s.static
}

// combine takes the latest start and the latest crash that either has seen.
func combine(a, b store.SiteReport) store.SiteReport {
	if b.AwakeSince.After(a.AwakeSince) {
		a.AwakeSince = b.AwakeSince
	}
	if b.Crashes.At.After(a.Crashes.At) {
		a.Crashes = b.Crashes
	}
	return a
}

// isFailing reports an app that is down after a crash, or up again but not yet past a run of them.
func isFailing(seen store.SiteReport) bool {
	if seen.AwakeSince.IsZero() {
		return seen.Crashes.InARow > 0
	}
	return seen.Crashes.InARow > 1 && time.Since(seen.AwakeSince) < stableAfter
}
