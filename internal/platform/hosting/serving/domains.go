package serving

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// loadDomains makes the custom domains agree with the store, for one app or for all.
func (s *Sites) loadDomains(ctx context.Context, appID string) error {
	verified, err := s.DB.VerifiedDomains(ctx, appID)
	if err != nil {
		return fmt.Errorf("list custom domains: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.domains, func(_ string, key store.EnvironmentKey) bool { return appID == "" || key.AppID == appID })
	for _, domain := range verified {
		s.domains[domain.Host] = store.EnvironmentKey{AppID: domain.AppID}
	}
	return nil
}

// Hosts lists every host name that has a site.
func (s *Sites) Hosts() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(s.byHost)), maps.Keys(s.domains))
}
