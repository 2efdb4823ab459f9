package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/ghosty/ghosty/api"
)

// patience says how long a call may go without a byte in either direction.
//
// Some calls are rightly silent for long: a poll waits for news, and a snapshot of a large database takes hours. So after
// each quiet spell the server is asked something trivial, and has as long again to answer. Most bounds the silence
// of a server that does answer that.
type patience struct{ quiet, most time.Duration }

func patienceFor(op *api.Spec, out any) patience {
	const quiet = 30 * time.Second
	if _, download := out.(*api.Download); download || op.Effect != api.Read {
		return patience{quiet, 3 * time.Hour}
	}
	return patience{quiet, 10 * time.Minute}
}

// watch ends one call when the server has gone silent. Its context's cause then says so.
type watch struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	moved  chan struct{}
}

// watch starts one, which lasts until it is stopped.
func (c *Client) watch(ctx context.Context, p patience) *watch {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watch{ctx, cancel, make(chan struct{}, 1)}
	go func() {
		for lastMoved := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-w.moved:
				lastMoved = time.Now()
			case <-time.After(p.quiet):
				if gone := time.Since(lastMoved) >= p.most || c.isSilent(ctx, p.quiet); gone && len(w.moved) == 0 {
					cancel(c.wentSilent(time.Since(lastMoved)))
				}
			}
		}
	}()
	return w
}

func (w *watch) stop() { w.cancel(nil) }

// explain replaces an error that comes of the watch's own doing: over HTTP/2 it says only that the call was cancelled.
func (w *watch) explain(err error) error {
	if silence, ok := errors.AsType[*api.Error](context.Cause(w.ctx)); ok && err != nil && err != io.EOF {
		return silence
	}
	return err
}

// isSilent takes a refused connection for an answer: a server that is shutting down still finishes its calls.
func (c *Client) isSilent(ctx context.Context, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var response *http.Response
	request, err := c.newRequest(ctx, api.GetServer.Name, api.None{}, nil)
	if err == nil {
		response, err = HTTP().Do(request)
	}
	if err != nil {
		return ctx.Err() != nil
	}
	response.Body.Close()
	return false
}

func (c *Client) wentSilent(silence time.Duration) error {
	return api.Errorf(api.CodeServerUnreachable, "The Ghosty server at %s has not answered for %v.", c.Server, silence.Round(time.Second)).
		Then("Check that the server is running and that this computer can reach it (network, VPN, proxy). " +
			"It may still do what was asked, so look before you repeat a change.")
}

// watched is an upload or an answer, every read of which shows that the call is moving.
type watched struct {
	io.Reader
	watch *watch
}

func (r watched) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	select {
	case r.watch.moved <- struct{}{}:
	default:
	}
	return n, r.watch.explain(err)
}

// watchedAnswer keeps its watch until it is closed.
type watchedAnswer struct {
	watched
	body io.Closer
}

func (a watchedAnswer) Close() error {
	defer a.watch.stop()
	return a.body.Close()
}
