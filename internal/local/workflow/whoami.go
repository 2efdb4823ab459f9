package workflow

import (
	"context"

	"github.com/ghosty/ghosty/internal/remote"
)

// Whoami tells which sign-in a command would use here.
func (e Env) Whoami(ctx context.Context) (remote.Identity, error) {
	t, err := e.Connect(ctx)
	if err != nil {
		return remote.Identity{}, err
	}
	return t.Whoami(ctx)
}
