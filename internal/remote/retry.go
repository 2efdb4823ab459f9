package remote

import (
	"context"
	"time"

	"github.com/ghosty/ghosty/api"
)

// Retry repeats a call that is safe to repeat for as long as a restart of the server may take.
func Retry[Out any](ctx context.Context, progress Progress, call func() (Out, error)) (Out, error) {
	const patience, longestPause = 2 * time.Minute, 2 * time.Second
	var giveUp time.Time
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, longestPause) {
		out, err := call()
		if code := api.CodeOf(err); code != api.CodeServerUnreachable && code != api.CodeRateLimited {
			return out, err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(patience)
			progress.Report(Step{Doing: "Waiting for the server to answer again"})
		} else if time.Now().After(giveUp) {
			return out, err
		}
		if err := Pause(ctx, delay); err != nil {
			return out, err
		}
	}
}

// Pause waits for a while, or fails as soon as ctx ends.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
