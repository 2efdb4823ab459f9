package diskspace

import (
	"context"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// WatchSession holds something that is no process of ours, such as a connection from a builder's computer, to the same
// rules while it writes to a volume. The returned context ends with ctx, or with the reason why the session must.
func (w *Watcher) WatchSession(ctx context.Context, owner, volume string) (context.Context, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	_, err := w.watch(dataKey{owner, volume}, volume, func() (runner.Process, error) { return session{done: ctx.Done(), cancel: cancel}, nil })
	if err != nil {
		cancel(err)
	}
	return ctx, err
}

// session has the one method of a Process that a Watcher waits on.
type session struct {
	runner.Process
	done   <-chan struct{}
	cancel context.CancelCauseFunc
}

func (s session) Done() <-chan struct{} { return s.done }

// stop does not wait.
func (p *watched) stop(why error) {
	p.fault.Store(&why)
	if session, ok := p.Process.(session); ok {
		session.cancel(why)
	} else {
		go p.Stop(0)
	}
}
