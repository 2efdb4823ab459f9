package deploys

import (
	"context"
	"io/fs"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/features/builds"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Lockfiles returns some code's lockfiles as its package managers would write them. They get no secrets, since the
// caller reads what they write. The layers that this leaves go in the next clearing up.
func (s *Service) Lockfiles(ctx context.Context, appID string, config appconfig.Config, code fs.FS) (map[string][]byte, error) {
	state := s.state(appID)
	state.layers.RLock()
	defer state.layers.RUnlock()
	return s.Builder.Lockfiles(ctx, builds.Request{App: appID, ID: store.NewID("lock"), Config: config}, code)
}
