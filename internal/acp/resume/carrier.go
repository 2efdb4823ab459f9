package resume

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// statusMark starts a status frame. No message starts with it, since each is one line.
const statusMark = "\n"

// status is the first frame on each socket, and is sent again as messages are passed on.
type status struct {
	// Received is where the peer goes on from, and Delivered how many messages it may forget.
	Received  int64 `json:"received"`
	Delivered int64 `json:"delivered"`
	// Goodbye ends the link. A close frame alone does not: a proxy that restarts sends those too.
	Goodbye *wire.CloseError `json:"goodbye,omitempty"`
}

var errOutOfStep = errors.New("the other end lost count of the messages")

// carrier is one socket's turn at a link. The link's lock guards it.
type carrier struct {
	link   *Link
	socket *wire.Socket
	// greeted is set once the peer has said where to go on from, and next is the number of the message to write.
	greeted bool
	next    int64

	saidGoodbye  bool
	peersGoodbye *wire.CloseError
}

// Carry runs the link on a socket, in place of any other, and returns why that socket ended.
// The link has ended too if its Context has.
func (l *Link) Carry(socket *wire.Socket) error {
	c := &carrier{link: l, socket: socket}
	defer context.AfterFunc(l.alive, socket.Drop)()
	l.attach(c)
	go c.write()
	err := socket.Receive(c)
	l.detach(c, err)
	return err
}

func (l *Link) attach(c *carrier) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.carrier != nil {
		go l.carrier.socket.Drop() // The peer noticed the drop first.
	}
	if l.expiry != nil {
		l.expiry.Stop()
	}
	l.carrier, l.droppedAt = c, time.Time{}
	l.changed.Broadcast()
}

func (l *Link) detach(c *carrier, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.carrier != c {
		return
	}
	l.carrier, l.droppedAt = nil, time.Now()
	l.changed.Broadcast()
	closed, _ := errors.AsType[*wire.CloseError](err)
	switch {
	case c.peersGoodbye != nil:
		l.end(c.peersGoodbye)
	case c.saidGoodbye && closed != nil && closed.Code != wire.CloseDropped:
		l.end(closed)
	case errors.Is(err, errOutOfStep), errors.Is(err, wire.ErrTooLarge):
		l.end(err)
	case l.alive.Err() == nil:
		// A peer that was killed answered to the last. One that lost its network fell silent, even if a proxy then hung up.
		wait := l.afterHangUp
		if errors.Is(err, wire.ErrSilent) || c.socket.IsSilent() {
			wait = l.grace
		}
		l.expiry = time.AfterFunc(wait, func() { l.end(ErrExpired) })
	}
}

// Deliver implements wire.Receiver, and never blocks.
func (c *carrier) Deliver(frame []byte) error {
	l := c.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.carrier != c {
		return errors.New("another socket has taken over")
	}
	if text, ok := bytes.CutPrefix(frame, []byte(statusMark)); ok {
		return c.takeStatus(text)
	}
	if l.inboxCost >= Window {
		return errOutOfStep
	}
	l.inbox = append(l.inbox, bytes.Clone(frame))
	l.inboxCost += cost(frame)
	l.received++
	return nil
}

// Flush implements wire.Receiver. Waking the others only here lets them take a burst at once.
func (c *carrier) Flush() error {
	c.link.changed.Broadcast()
	return nil
}

func (c *carrier) takeStatus(text []byte) error {
	l := c.link
	var peer status
	if json.Unmarshal(text, &peer) != nil || peer.Delivered < l.forgotten || peer.Received < peer.Delivered || peer.Received > l.sent() {
		return errOutOfStep
	}
	if !c.greeted {
		c.greeted, c.next = true, peer.Received
	}
	if peer.Received > c.next {
		return errOutOfStep
	}
	for ; l.forgotten < peer.Delivered; l.forgotten++ {
		l.outboxCost -= cost(l.outbox[0])
		l.outbox[0], l.outbox = nil, l.outbox[1:]
	}
	c.peersGoodbye = peer.Goodbye
	return nil
}

// sent is how many messages Send has taken.
func (l *Link) sent() int64 { return l.forgotten + int64(len(l.outbox)) }

// write is the socket's only writer. It leaves a failure for the reading side to notice.
func (c *carrier) write() {
	for first := true; ; first = false {
		frames, goodbye := c.nextFrames(first)
		if len(frames) == 0 {
			return
		}
		for _, frame := range frames {
			if c.socket.Send(frame) != nil {
				return
			}
		}
		if goodbye != nil {
			c.socket.Close(c.link.alive, goodbye.Code, goodbye.Reason)
			return
		}
	}
}

// nextFrames waits for something to write. It returns nothing once the carrier's turn is over.
func (c *carrier) nextFrames(first bool) (frames [][]byte, goodbye *wire.CloseError) {
	const maxBurst = 256 // so that a status never waits long behind messages
	l := c.link
	l.mu.Lock()
	defer l.mu.Unlock()
	for ; l.carrier == c; l.changed.Wait() {
		switch {
		case first, l.unreported >= reportEvery:
			return l.statusFrame(nil), nil
		case !c.greeted:
		case c.next < l.sent():
			unwritten := l.outbox[c.next-l.forgotten:]
			frames = slices.Clone(unwritten[:min(len(unwritten), maxBurst)])
			c.next += int64(len(frames))
			return frames, nil
		case l.goodbye != nil:
			c.saidGoodbye = true
			return l.statusFrame(l.goodbye), l.goodbye
		}
	}
	return nil, nil
}

func (l *Link) statusFrame(goodbye *wire.CloseError) [][]byte {
	l.unreported = 0
	text, _ := json.Marshal(status{l.received, l.delivered, goodbye}) // numbers and a string always encode
	return [][]byte{append([]byte(statusMark), text...)}
}
