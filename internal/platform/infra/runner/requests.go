package runner

import (
	"bytes"
	"net"
	"slices"
	"sync/atomic"
)

// WatchRequests follows what a process asks of a spec's services. Once it has started, countWaiting returns it with
// an Activity that changes for as long as it waits for an answer, as it does for a long query.
func WatchRequests(spec *Spec) (countWaiting func(Process) Process) {
	unanswered := new(atomic.Int32)
	spec.Services = slices.Clone(spec.Services)
	for i, service := range spec.Services {
		spec.Services[i].Serve = func(listener net.Listener) { service.Serve(requestListener{listener, unanswered}) }
	}
	return func(process Process) Process { return &waitingProcess{Process: process, unanswered: unanswered} }
}

type waitingProcess struct {
	Process
	unanswered *atomic.Int32
	// waits counts the readings that found it waiting.
	waits atomic.Int64
}

func (p *waitingProcess) Activity() Activity {
	if p.unanswered.Load() > 0 {
		p.waits.Add(1)
	}
	activity := p.Process.Activity()
	activity.IO += p.waits.Load()
	return activity
}

// requestListener counts the connections that wait for an answer.
type requestListener struct {
	net.Listener
	unanswered *atomic.Int32
}

func (l requestListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &requestConn{Conn: conn, unanswered: l.unanswered}, nil
}

type requestConn struct {
	net.Conn
	unanswered                       *atomic.Int32
	begun, postgres, waiting, closed atomic.Bool
	// tail is the end of what PostgreSQL has written, which one goroutine at a time passes on.
	tail []byte
}

// readyForQuery ends PostgreSQL's answer, with one more byte. Notices may come long before it.
const readyForQuery = "Z\x00\x00\x00\x05"

func (c *requestConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && !c.begun.Swap(true) {
		c.postgres.Store(p[0] == 0) // Its first message starts with a length, and HTTP's with a word.
	}
	if n > 0 && !c.waiting.Swap(true) {
		if c.unanswered.Add(1); c.closed.Load() {
			c.answered()
		}
	}
	return n, err
}

func (c *requestConn) Write(p []byte) (int, error) {
	if !c.postgres.Load() || c.endsAnswer(p) {
		c.answered()
	}
	return c.Conn.Write(p)
}

func (c *requestConn) endsAnswer(p []byte) bool {
	const size = len(readyForQuery) + 1
	c.tail = append(c.tail, p[max(0, len(p)-size):]...)
	c.tail = slices.Delete(c.tail, 0, max(0, len(c.tail)-size))
	return len(c.tail) == size && bytes.HasPrefix(c.tail, []byte(readyForQuery))
}

func (c *requestConn) Close() error {
	c.closed.Store(true)
	c.answered()
	return c.Conn.Close()
}

func (c *requestConn) answered() {
	if c.waiting.Swap(false) {
		c.unanswered.Add(-1)
	}
}
