package routing

import (
	"context"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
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
func (t *Table) Status(appID, preview string) api.AppStatus { return t.State(appID, preview).Status }

// State is Status in more detail.
func (t *Table) State(appID, preview string) State {
	if site := t.Find(appID, preview); site != nil {
		return site.State()
	}
	return State{Status: api.AppNotDeployed}
}

// State tells what the site is doing, without waking it.
func (s *Site) State() State {
	seen, static := s.service.Report(), s.Route().static
	if others := s.sites.peers.byDeploy.Load(); others != nil {
		seen = combine(seen, (*others)[seen.DeployID])
	}
	state := State{
		Status: api.AppSleeping, DeployID: seen.DeployID, Static: static,
		Crash: seen.Crashes.Last, CrashedAt: seen.Crashes.At, Crashes: seen.Crashes.InARow,
	}
	switch {
	case seen.DeployID == "":
		state.Status = api.AppNotDeployed
	case supervisor.IsFailing(seen):
		state.Status = api.AppFailing
	case !seen.AwakeSince.IsZero(), static:
		state.Status = api.AppRunning
	}
	return state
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

// Examination is what a running app shows of itself.
type Examination struct {
	Healthy bool
	// Status is its answer to the health check, or 0 if it gave none.
	Status int
	// Hung is set if it kept the check waiting until that gave up.
	Hung bool
	// Refused lists its latest outbound connections that the policy blocked.
	Refused []string
}

// Examine runs the app's health check, waking it if it sleeps. It fails if the app is not awake before the context ends.
func (s *Site) Examine(ctx context.Context) (Examination, error) {
	instance, err := s.service.Acquire(ctx)
	if err != nil {
		return Examination{}, err
	}
	defer instance.Release()
	web, ok := instance.Workload.(*webProcess)
	if !ok {
		return Examination{Healthy: true}, nil
	}
	// The check has its own time limit, whatever waking took.
	began := time.Now()
	answer := web.probe(context.WithoutCancel(ctx), web.port)
	return Examination{Healthy: answer.Healthy, Status: answer.Status, Hung: answer.Status == 0 && time.Since(began) >= probeTimeout, Refused: web.process.Refused()}, nil
}

// Healthy wakes the app if it sleeps, and reports whether it passes its health check.
func (s *Site) Healthy(ctx context.Context) bool {
	if s.State().Status == api.AppFailing {
		return false
	}
	examination, _ := s.Examine(ctx)
	return examination.Healthy
}
