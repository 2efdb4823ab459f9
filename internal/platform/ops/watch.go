package ops

import (
	"context"
	"io"

	"github.com/ghosty/ghosty/api"
)

type watch struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	check  func(context.Context) error
}

// Watch ends an open stream when its caller loses access. It runs check after every change of access,
// and cancels the returned context with check's error as the cause. A stream that lasts must run check itself once
// the watch has begun, so that no change falls between the two.
func (r *Registry) Watch(ctx context.Context, check func(context.Context) error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watch{ctx, cancel, check}
	r.watches.Store(w, nil)
	return ctx, func() {
		r.watches.Delete(w)
		cancel(nil)
	}
}

func (r *Registry) recheckWatches() {
	for key := range r.watches.Range {
		w := key.(*watch)
		if err := w.check(w.ctx); err != nil {
			w.cancel(err)
		}
	}
}

// handleWhileAllowed runs a read, which may wait for news or stream a download, for only as long as its caller may.
func (b *Binding) handleWhileAllowed(ctx context.Context, call *Call, in any) (any, error) {
	caller := call.Caller
	ctx, stop := b.registry.Watch(ctx, func(ctx context.Context) error {
		if caller.Recheck != nil {
			if err := caller.Recheck(ctx); err != nil {
				return err
			}
		}
		return b.authorize(ctx, &Call{Caller: caller}, in)
	})
	out, err := b.handle(ctx, call, in)
	if download, ok := out.(api.Download); ok && err == nil {
		download.Body = &watchedBody{ctx, stop, download.Body}
		return download, nil
	}
	defer stop()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return out, err
}

type watchedBody struct {
	ctx  context.Context
	stop func()
	body io.ReadCloser
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.ctx.Err() != nil {
		return 0, context.Cause(b.ctx)
	}
	return b.body.Read(p)
}

func (b *watchedBody) Close() error {
	b.stop()
	return b.body.Close()
}
