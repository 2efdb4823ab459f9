package serving

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	// A server reports at each change, but no more often than reportGap, and at least as often as reportEvery.
	reportGap   = 100 * time.Millisecond
	reportEvery = 10 * time.Second
	reportLife  = 3 * reportEvery
)

// others is what the other servers have reported. It stays empty on one that is alone.
type others struct {
	// due holds a value once this server has news for them.
	due chan struct{}
	// loading is held from reading the store until byDeploy is what was read.
	loading sync.Mutex

	mu       sync.RWMutex
	byDeploy map[string]store.SiteReport
}

func (o *others) of(deployID string) store.SiteReport {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.byDeploy[deployID]
}

func (s *Sites) stateChanged() {
	select {
	case s.others.due <- struct{}{}:
	default:
	}
}

// Share trades reports with the other servers until ctx ends, so that all give the same State.
// The name is one that no other running server has.
func (s *Sites) Share(ctx context.Context, server string) {
	s.DB.Follow(ctx, store.TopicReport, func(ctx context.Context, _ string) error { return s.readReports(ctx, server) })
	for ctx.Err() == nil {
		// Its notice has this server read the others' too, and so drop those that have expired.
		s.publish(ctx, server, s.reports())
		time.Sleep(reportGap)
		select {
		case <-s.others.due:
		case <-time.After(reportEvery):
		case <-ctx.Done():
		}
	}
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	s.publish(farewell, server, nil)
}

// reports leaves out the sites that sleep and have never crashed, which are most.
func (s *Sites) reports() (reports []store.SiteReport) {
	for _, site := range s.All() {
		if report, static := site.report(); !report.AwakeSince.IsZero() && !static || report.Crashes.Last != nil {
			reports = append(reports, report)
		}
	}
	return reports
}

func (s *Sites) publish(ctx context.Context, server string, sites []store.SiteReport) {
	err := s.DB.PutReport(ctx, store.Report{Server: server, Sites: store.AsJSON(sites), ExpiresAt: store.Now().Add(reportLife)})
	if err == nil {
		s.DB.Notify(store.TopicReport, server)
	} else if ctx.Err() == nil {
		slog.Warn("report to other servers", "error", err)
	}
}

func (s *Sites) readReports(ctx context.Context, server string) error {
	s.others.loading.Lock()
	defer s.others.loading.Unlock()
	reports, err := s.DB.OtherReports(ctx, server)
	if err != nil {
		return fmt.Errorf("list other servers' reports: %w", err)
	}
	byDeploy := map[string]store.SiteReport{}
	for _, report := range reports {
		for _, site := range report.Sites.V {
			byDeploy[site.DeployID] = combine(site, byDeploy[site.DeployID])
		}
	}
	s.others.mu.Lock()
	s.others.byDeploy = byDeploy
	s.others.mu.Unlock()
	for _, site := range s.All() {
		site.noteRecovery(byDeploy)
	}
	return nil
}

// noteRecovery ends a run of crashes once the version has run well on another server since. Otherwise a server
// that gets no request for the app would call it failing again as soon as it slept there.
func (s *Site) noteRecovery(byDeploy map[string]store.SiteReport) {
	s.mu.Lock()
	defer s.mu.Unlock()
	awakeSince := byDeploy[s.deployID].AwakeSince
	if s.crashes.InARow > 0 && awakeSince.After(s.crashes.At) && time.Since(awakeSince) > stableAfter {
		s.crashes.InARow = 0
		s.sites.stateChanged()
	}
}
