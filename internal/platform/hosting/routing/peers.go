package routing

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	// A server reports at each change, but no more often than reportGap, and at least as often as reportEvery.
	reportGap   = 100 * time.Millisecond
	reportEvery = 10 * time.Second
	reportLife  = 3 * reportEvery
)

// peers is what the other servers have reported. It stays empty on one that is alone.
type peers struct {
	// due holds a value once this server has news for them.
	due chan struct{}
	// loading is held from reading the store until byDeploy is what was read.
	loading  sync.Mutex
	byDeploy atomic.Pointer[map[string]store.SiteReport]
}

func (p *peers) changed() {
	select {
	case p.due <- struct{}{}:
	default:
	}
}

// exchangeReports trades reports with the other servers until Close, so that all give the same State.
func (s *Sites) exchangeReports() {
	ctx := s.ctx
	s.DB.Follow(ctx, store.TopicReport, s.readReports)
	for ctx.Err() == nil {
		// Its notice has this server read the others' too, and so drop those that have expired.
		s.publish(ctx, s.reports())
		time.Sleep(reportGap)
		select {
		case <-s.peers.due:
		case <-time.After(reportEvery):
		case <-ctx.Done():
		}
	}
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	s.publish(farewell, nil)
}

// reports leaves out the sites that sleep and have never crashed, which are most.
func (s *Sites) reports() (reports []store.SiteReport) {
	for _, site := range s.All() {
		if report := site.service.Report(); !report.AwakeSince.IsZero() && !site.Route().static || report.Crashes.Last != nil {
			reports = append(reports, report)
		}
	}
	return reports
}

func (s *Sites) publish(ctx context.Context, sites []store.SiteReport) {
	err := s.DB.PutReport(ctx, store.Report{Server: s.Server, Sites: store.AsJSON(sites), ExpiresAt: store.Now().Add(reportLife)})
	if err == nil {
		s.DB.Notify(store.TopicReport, s.Server)
	} else if ctx.Err() == nil {
		slog.Warn("report to other servers", "error", err)
	}
}

func (s *Sites) readReports(ctx context.Context, _ string) error {
	s.peers.loading.Lock()
	defer s.peers.loading.Unlock()
	reports, err := s.DB.OtherReports(ctx, s.Server)
	if err != nil {
		return fmt.Errorf("list other servers' reports: %w", err)
	}
	byDeploy := map[string]store.SiteReport{}
	for _, report := range reports {
		for _, site := range report.Sites.V {
			byDeploy[site.DeployID] = combine(site, byDeploy[site.DeployID])
		}
	}
	s.peers.byDeploy.Store(&byDeploy)
	for _, site := range s.All() {
		site.service.NoteRecovery(byDeploy)
	}
	return nil
}
