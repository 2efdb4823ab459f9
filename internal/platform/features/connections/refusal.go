package connections

import (
	"context"
	"errors"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Refusal returns what a call to a capability would be refused with now, or nil if it would pass.
func (s *Service) Refusal(ctx context.Context, caller store.EnvironmentKey, target, capability string) (*api.Error, error) {
	g := &gateway{Service: s, caller: caller}
	connection, err := g.granted(ctx, target, capability)
	if err == nil {
		_, err = g.findSite(connection)
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal, nil
	}
	return nil, err
}
