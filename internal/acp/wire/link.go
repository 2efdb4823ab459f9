package wire

import (
	"context"
	"errors"
	"fmt"
)

// Link is a connection between an editor's side and an agent's side. Both relays know their connection only as a
// Link, so a new transport, or a wrapper that outlives one connection, needs no change to them.
type Link interface {
	// Send passes on one message, and blocks while the other end is behind. It is safe for concurrent use.
	Send(message []byte) error
	// Receive feeds receiver until the link ends, and returns why it did. It is called once.
	Receive(receiver Receiver) error
	// Close ends the link on purpose. Until ctx ends, it waits for the other end to take what was sent.
	Close(ctx context.Context, code int, reason string)
	// Done is closed once the link has ended, even while Receive is held up by its receiver.
	Done() <-chan struct{}
}

// Receiver takes what arrives on a Link. Blocking in either method slows the sender down; an error ends the link.
type Receiver interface {
	// Deliver takes one frame, which is valid only during the call. Split finds the messages in it.
	Deliver(frame []byte) error
	// Flush is called before the link waits for more, so a burst costs few writes and a lone message no delay.
	Flush() error
}

// Close codes, as WebSocket defines them.
const (
	CloseNormal    = 1000
	CloseGoingAway = 1001
	CloseDropped   = 1006 // never sent: the connection ended with no goodbye
	CloseFailed    = 1011
)

// CloseError reports that the other end closed the link.
type CloseError struct {
	Code   int    `json:"code"`
	Reason string `json:"reason"`
}

func (e *CloseError) Error() string {
	return fmt.Sprintf("connection closed (%d) %s", e.Code, e.Reason)
}

// ErrSilent reports a link on which nothing arrives any more, not even answers to pings.
var ErrSilent = errors.New("the other end stopped answering")

// AwakeHeader marks a refused handshake as the agent's server's own answer. Without it, a 404 or 503 may come from
// a proxy in front of a machine that is still waking.
const AwakeHeader = "Ghosty-Acp-Awake"
