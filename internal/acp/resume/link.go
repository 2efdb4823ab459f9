// Package resume makes a link outlive its WebSocket, when both ends are ours.
//
// Each end counts the messages it gets, and keeps those it sends until the other has passed them on. On every new
// socket each end first says how many it has got, and the other goes on from there, so each arrives exactly once.
// Messages travel as they do on a plain socket. The counts travel in frames of their own: see status.
//
// An end always reads its socket, even while its receiver is busy, or the counts could be stuck behind a message
// and both ends wait for ever. What it holds meanwhile is bounded because its peer stops at a full Window.
package resume

import (
	"bytes"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// The handshake's headers. A bridge asks for the link New, or for one that it was given. A server that can resume
// answers with the link's id and its grace period, in a form that time.ParseDuration reads.
const (
	LinkHeader  = "Ghosty-Acp-Link"
	GraceHeader = "Ghosty-Acp-Grace"
	New         = "new"
)

const (
	// Window is how many bytes an end keeps for its peer before Send blocks. One more message of any size fits.
	Window = 8 << 20
	// reportEvery is how many bytes an end passes on before it tells its peer.
	reportEvery = 64 << 10
	// linger is how long a busy receiver has for the last messages, before the link counts as done all the same.
	linger = 2 * time.Second
)

// cost counts a message's bookkeeping too, so that the window also bounds a flood of empty ones.
func cost(message []byte) int { return len(message) + 64 }

// Link is a wire.Link over one socket after another.
type Link struct {
	grace, afterHangUp time.Duration
	// alive ends with the link, and its cause is why.
	alive context.Context
	end   context.CancelCauseFunc

	done     chan struct{}
	markDone func()

	mu      sync.Mutex
	changed sync.Cond
	carrier *carrier // nil while there is no socket
	// droppedAt is when the last socket ended, and expiry ends the link unless another comes.
	droppedAt time.Time
	expiry    *time.Timer

	// outbox holds the messages from number forgotten on.
	outbox     [][]byte
	outboxCost int
	forgotten  int64
	goodbye    *wire.CloseError

	// inbox holds what has been received and not yet taken by Receive. Its cost counts until it is delivered.
	inbox               [][]byte
	inboxCost           int
	received, delivered int64
	unreported          int
}

// NewLink returns a link that waits for another socket whenever it loses one: for the grace period if that went
// silent, and for afterHangUp if it was closed or reset while it still answered. Carry gives it one.
func NewLink(grace, afterHangUp time.Duration) *Link {
	l := &Link{grace: grace, afterHangUp: afterHangUp, done: make(chan struct{})}
	l.changed.L = &l.mu
	l.markDone = sync.OnceFunc(func() { close(l.done) })
	l.alive, l.end = context.WithCancelCause(context.Background())
	context.AfterFunc(l.alive, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.expiry != nil {
			l.expiry.Stop()
		}
		l.changed.Broadcast()
		time.AfterFunc(linger, l.markDone)
	})
	return l
}

// Context ends when the link does.
func (l *Link) Context() context.Context { return l.alive }

// Abandon ends the link with no goodbye. Receive returns the reason.
func (l *Link) Abandon(reason error) { l.end(reason) }

// DroppedAt is when the link lost its socket, or zero while it has one.
func (l *Link) DroppedAt() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.droppedAt
}

// Send implements wire.Link. It succeeds with no socket too, until the window is full.
func (l *Link) Send(message []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.outboxCost >= Window && l.isOpen() {
		l.changed.Wait()
	}
	if !l.isOpen() {
		return net.ErrClosed
	}
	l.outbox = append(l.outbox, bytes.Clone(message))
	l.outboxCost += cost(message)
	l.changed.Broadcast()
	return nil
}

func (l *Link) isOpen() bool { return l.alive.Err() == nil && l.goodbye == nil }

// Receive implements wire.Link. Whatever arrived before the end is delivered before it returns.
func (l *Link) Receive(receiver wire.Receiver) error {
	defer l.markDone()
	for {
		messages := l.takeInbox()
		if len(messages) == 0 {
			return context.Cause(l.alive)
		}
		if err := l.deliver(messages, receiver); err != nil {
			l.leave()
			return err
		}
	}
}

// takeInbox waits for messages. It returns none once the link has ended.
func (l *Link) takeInbox() [][]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.inbox) == 0 && l.alive.Err() == nil {
		l.changed.Wait()
	}
	messages := l.inbox
	l.inbox = nil
	return messages
}

func (l *Link) deliver(messages [][]byte, receiver wire.Receiver) error {
	for _, message := range messages {
		if err := receiver.Deliver(message); err != nil {
			return err
		}
		l.countDelivered(message)
	}
	return receiver.Flush()
}

func (l *Link) countDelivered(message []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.delivered++
	l.inboxCost -= cost(message)
	if l.unreported += cost(message); l.unreported >= reportEvery {
		l.changed.Broadcast()
	}
}

// leave says goodbye for a receiver that has failed, so that the peer does not wait for its return.
func (l *Link) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), linger)
	defer cancel()
	l.Close(ctx, wire.CloseNormal, "")
}

// Close implements wire.Link. The goodbye follows all that was sent, on a later socket if need be.
func (l *Link) Close(ctx context.Context, code int, reason string) {
	l.mu.Lock()
	if l.goodbye == nil {
		l.goodbye = &wire.CloseError{Code: code, Reason: reason}
	}
	l.changed.Broadcast()
	l.mu.Unlock()
	select {
	case <-l.alive.Done():
	case <-ctx.Done():
		l.end(net.ErrClosed)
	}
}

// Done implements wire.Link.
func (l *Link) Done() <-chan struct{} { return l.done }

// ErrExpired reports that no socket came within the grace period.
var ErrExpired = errors.New("the link was down for too long")
