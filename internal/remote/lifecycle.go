package remote

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/terminal"
)

// ChangeApp returns the flow of an operation that may restart the app, which waits until that has ended.
func ChangeApp[In any](op api.Op[In, api.AppChange]) func(*Target, context.Context, In) (api.AppChange, error) {
	return func(t *Target, ctx context.Context, in In) (api.AppChange, error) {
		change, err := On(ctx, t, op, in)
		if err != nil || change.DeployID == "" {
			return change, err
		}
		if _, err := t.Follow(ctx, api.Deploy{ID: change.DeployID}); err != nil {
			failure := terminal.Explain(err)
			failure.Message = change.Note + " But it did not restart. " + failure.Message
			return change, failure
		}
		return change, nil
	}
}
