package workflow

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// ConnectApp asks for a connection, making the folder's app first if need be.
func (e Env) ConnectApp(ctx context.Context, in api.ConnectInput) (api.Connection, error) {
	target, err := e.Target(ctx)
	if err != nil {
		return api.Connection{}, err
	}
	return Provisioned(ctx, e, target, func() (api.Connection, error) { return On(ctx, target, api.ConnectApp, in) })
}
