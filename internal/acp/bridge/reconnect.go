package bridge

import (
	"context"
	"net/http"
	"time"

	"github.com/ghosty/ghosty/internal/acp/resume"
	"github.com/ghosty/ghosty/internal/acp/wire"
)

// reconnectAttempt bounds one handshake, since a network that is coming up may swallow it.
const reconnectAttempt = 10 * time.Second

// resumable returns a link that outlives its first socket if the server offered that, and otherwise the socket.
func (d *dialer) resumable(socket *wire.Socket, answer http.Header) wire.Link {
	id := answer.Get(resume.LinkHeader)
	grace, err := time.ParseDuration(answer.Get(resume.GraceHeader))
	if id == "" || err != nil {
		return socket
	}
	link := resume.NewLink(grace, grace)
	go d.keepCarrying(link, id, socket, grace)
	return link
}

func (d *dialer) keepCarrying(link *resume.Link, id string, socket *wire.Socket, grace time.Duration) {
	for {
		began := time.Now()
		_ = link.Carry(socket) // Every way of dropping is treated alike.
		if link.Context().Err() != nil {
			return
		}
		d.reporter.print(reconnecting.with(grace))
		time.Sleep(time.Until(began.Add(firstRetry / 10))) // Sockets that drop at once must not make this spin.
		var err error
		if socket, err = d.reconnect(link.Context(), id); err != nil {
			link.Abandon(err)
			return
		}
		d.reporter.print(reconnected.with())
	}
}

// reconnect tries until the link ends or the server itself says no. It gives up sooner where the network works
// and the link's server is not found: nothing listens at the address, or only other servers answer there.
func (d *dialer) reconnect(ctx context.Context, id string) (socket *wire.Socket, err error) {
	notFoundSince := time.Now()
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		attempt, cancel := context.WithTimeout(ctx, reconnectAttempt)
		target, err := d.follow(attempt, func(ctx context.Context, target endpoint) (err error) {
			socket, _, err = d.openSocket(ctx, target, id)
			return err
		})
		cancel()
		overdue := time.Since(notFoundSince) > d.config.refusedLimit
		switch {
		case err == nil:
			return socket, nil
		case statusOf(err) == http.StatusMisdirectedRequest && !overdue:
			pause = firstRetry // A load balancer chooses afresh for each connection.
		case isOwnAnswer(err):
			return nil, notResumed.with(err)
		case !isRefused(err):
			notFoundSince = time.Now()
		case overdue:
			return nil, diagnose(target, err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
