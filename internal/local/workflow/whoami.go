package workflow

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// Identity is who is signed in, and where.
type Identity struct {
	api.Identity
	Server string `json:"server"`
}

// Whoami tells which sign-in a command would use here.
func (e Env) Whoami(ctx context.Context) (Identity, error) {
	t, err := e.Connect(ctx)
	if err != nil {
		return Identity{}, err
	}
	who, err := On(ctx, t, api.Whoami, api.None{})
	return Identity{Identity: who, Server: t.Client.Server}, err
}
