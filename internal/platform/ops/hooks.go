package ops

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// AppHooks is what one feature does over an app's lifecycle. Any hook may be nil, and all must be safe to repeat.
type AppHooks struct {
	// Provision makes what the config asks for and the app lacks. It removes nothing.
	Provision func(ctx context.Context, app store.App, config appconfig.Config) error
	// Pieces reports on what the config asks for.
	Pieces func(ctx context.Context, app store.App, config appconfig.Config) ([]api.Piece, error)
	// Delete runs when the app has just been deleted, and Purge once its data need be kept no longer.
	Delete, Purge func(ctx context.Context, app store.App) error
	// Restart starts the app again after a rename or a pause, and returns the live app's deploy that does, if any.
	Restart func(ctx context.Context, call *Call, reason string) (deployID string, err error)
	// Undelete brings back what Delete put away, while the app is still out of sight. Undeleted runs once it is back.
	Undelete, Undeleted func(ctx context.Context, call *Call, result *api.UndeletedApp) error
}
