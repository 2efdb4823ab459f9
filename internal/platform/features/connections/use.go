package connections

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const daysKept = 30

func today() int64 { return time.Now().Unix() / (24 * 60 * 60) }

// meters count use in memory, since a durable write would cost more than the rest of a call. StoreUse saves them.
type meters struct {
	mu  sync.Mutex
	all map[store.UseKey]*meter
	// storing lets one StoreUse run at a time.
	storing sync.Mutex
}

type meter struct {
	mu sync.Mutex
	// stored is every server's calls as last read, at readAt. unsaved is what this one has seen since it last saved.
	stored  int64
	readAt  time.Time
	unsaved store.Use
	// saving is the calls of unsaved that are being written.
	saving int64
	// toldAt is the allowance that people were last told was used up.
	toldAt int
}

func (m *meters) of(key store.UseKey) *meter {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all[key] == nil {
		m.all[key] = &meter{}
	}
	return m.all[key]
}

func (m *meter) add(use store.Use) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unsaved = m.unsaved.Plus(use)
}

// testing reports whether the caller is a preview, or runs under `ghosty dev`.
func (g *gateway) testing() bool { return g.dev || g.caller.Preview != "" }

func (g *gateway) useKey(integrationID string) store.UseKey {
	return store.UseKey{IntegrationID: integrationID, AppID: g.caller.AppID, Testing: g.testing(), Day: today()}
}

// spend takes some calls from today's allowance, or refuses them all. With none, it only checks that one is left.
func (s *Service) spend(ctx context.Context, key store.UseKey, name string, allowance int, calls int64) error {
	m := s.meters.of(key)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.saving == 0 && time.Since(m.readAt) > time.Second {
		stored, err := s.DB.CallsMade(ctx, key)
		if err != nil {
			return fmt.Errorf("count calls: %w", err)
		}
		m.stored, m.readAt = stored, time.Now()
	}
	if m.stored+m.saving+m.unsaved.Calls+max(calls, 1) <= int64(allowance) {
		m.unsaved.Calls += calls
		return nil
	}
	what := "calls to the integration " + name
	if key.IntegrationID == api.MailIntegration {
		what = "mail recipients"
	}
	failure := api.Errorf(api.CodeAllowanceUsed, "This app has used its allowance of %d %s for today.", allowance, what).
		Then("It starts again at midnight UTC. Check that the app is not calling in a loop. A workspace admin can raise it in the console, under Integrations.")
	if calls > 0 && m.toldAt != allowance {
		m.toldAt = allowance
		s.Notifier.IntegrationUsedUp(key, name, failure)
	}
	return failure
}

// StoreUse saves what has been counted, and forgets the days that are over. Call it every second, and at shutdown.
func (s *Service) StoreUse(ctx context.Context) error {
	s.meters.storing.Lock()
	defer s.meters.storing.Unlock()
	all := map[store.UseKey]*meter{}
	s.meters.mu.Lock()
	for key, m := range s.meters.all {
		if all[key] = m; key.Day < today()-1 {
			delete(s.meters.all, key)
		}
	}
	s.meters.mu.Unlock()

	for key, m := range all {
		m.mu.Lock()
		use := m.unsaved
		m.unsaved, m.saving = store.Use{}, use.Calls
		m.mu.Unlock()
		if use == (store.Use{}) {
			continue
		}
		err := s.DB.AddUse(ctx, key, use)
		m.mu.Lock()
		if m.saving = 0; err == nil {
			m.stored += use.Calls
		} else {
			m.unsaved = m.unsaved.Plus(use)
		}
		m.mu.Unlock()
		if err != nil {
			return fmt.Errorf("store use: %w", err)
		}
	}
	return nil
}

// ExpireUse removes the days that the console no longer shows.
func (s *Service) ExpireUse(ctx context.Context) error { return s.DB.PruneUse(ctx, today()-daysKept) }
