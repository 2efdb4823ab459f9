package routing

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/tick"
)

const (
	// A server reports at each change, but no more often than reportGap, and at least as often as reportEvery.
	reportGap   = 100 * time.Millisecond
	reportEvery = 10 * time.Second
	reportLife  = 3 * reportEvery
	// shutDown is the expiry of the last report of a server that stopped in good order.
	shutDown store.Time = 0
)

// peers is what the other servers have reported. It stays empty on one that is alone.
type peers struct {
	// due holds a value once this server has news for them.
	due chan struct{}
	// loading is held from reading the store until byDeploy, which is by SiteReport.Key, is what was read.
	loading  sync.Mutex
	byDeploy atomic.Pointer[map[string]store.SiteReport]
}

func (p *peers) changed() {
	select {
	case p.due <- struct{}{}:
	default:
	}
}

// keepReporting stores what this server runs until Close: so that all servers give the same State,
// and so that whichever comes next starts it again.
func (s *Sites) keepReporting() {
	ctx := s.ctx
	if s.Shared {
		s.DB.Follow(ctx, store.TopicReport, func(ctx context.Context, _ string) error { return s.readReports(ctx, false) })
	}
	var stored []store.SiteReport
	for first := true; ctx.Err() == nil; first = false {
		// A server that is alone needs no heartbeat, so its report is born expired.
		if reports := s.reports(); s.Shared {
			// Its notice has this server read the others' too, and so take over those that have expired.
			s.publish(ctx, reports, store.Now().Add(reportLife))
		} else if (first || !slices.Equal(reports, stored)) && s.publish(ctx, reports, store.Now()) {
			stored = reports
		}
		time.Sleep(reportGap)
		select {
		case <-s.peers.due:
		case <-tick.After(reportEvery):
		case <-ctx.Done():
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	s.publish(last, s.reports(), shutDown)
}

// reports leaves out the sites that sleep and have never crashed, which are most.
func (s *Sites) reports() (reports []store.SiteReport) {
	for _, site := range s.All() {
		if report := site.service.Report(); report.Resume || report.Crashes.Last != nil {
			reports = append(reports, report)
		}
		reports = append(reports, site.workers.running.Load().reports()...)
	}
	slices.SortFunc(reports, func(a, b store.SiteReport) int { return strings.Compare(a.Key(), b.Key()) })
	return reports
}

func (s *Sites) publish(ctx context.Context, sites []store.SiteReport, expires store.Time) (stored bool) {
	err := s.DB.PutReport(ctx, store.Report{Server: s.Server, Sites: store.AsJSON(sites), ExpiresAt: expires})
	if err == nil && s.Shared {
		s.DB.Notify(store.TopicReport, s.Server)
	} else if err != nil && ctx.Err() == nil {
		slog.Warn("store what is running", "error", err)
	}
	return err == nil
}

// readReports learns what the other servers run, and takes over from those that have ended: at a start, this one's last run too.
func (s *Sites) readReports(ctx context.Context, starting bool) error {
	s.peers.loading.Lock()
	defer s.peers.loading.Unlock()
	reports, err := s.DB.Reports(ctx)
	if err != nil {
		return fmt.Errorf("list servers' reports: %w", err)
	}
	byDeploy := map[string]store.SiteReport{}
	for _, report := range reports {
		switch own := report.Server == s.Server; {
		case own && !starting:
		case own || report.ExpiresAt <= store.Now():
			s.takeOver(ctx, report)
		default:
			for _, site := range report.Sites.V {
				byDeploy[site.Key()] = combine(site, byDeploy[site.Key()])
			}
		}
	}
	s.peers.byDeploy.Store(&byDeploy)
	for _, site := range s.All() {
		site.service.NoteRecovery(byDeploy)
	}
	return nil
}

// takeOver goes on from an ended server's report. Several servers may do so at once, since they share an app's processes.
func (s *Sites) takeOver(ctx context.Context, report store.Report) {
	byDeploy := map[string]store.SiteReport{}
	for _, site := range report.Sites.V {
		byDeploy[site.Key()] = site
	}
	for _, site := range s.All() {
		if seen, found := byDeploy[site.Route().DeployID]; found {
			if !s.Shared && report.ExpiresAt != shutDown && !seen.AwakeSince.IsZero() {
				site.stopped("the server ended without shutting down. The app starts again now.")
			}
			site.service.Restore(seen)
		}
	}
	if report.Server != s.Server {
		// If this fails, the next reading takes the report over again, which does no harm.
		s.DB.DeleteReport(ctx, report)
	}
}
