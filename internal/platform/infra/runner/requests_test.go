package runner

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
)

type stillProcess struct{ Process }

func (stillProcess) Activity() Activity { return Activity{} }

// scriptedConn reads what it is given, and drops what is written.
type scriptedConn struct {
	net.Conn
	requests io.Reader
}

func (c scriptedConn) Read(p []byte) (int, error) { return c.requests.Read(p) }
func (scriptedConn) Write(p []byte) (int, error)  { return len(p), nil }
func (scriptedConn) Close() error                 { return nil }

func TestAProcessWorksUntilItsQueryIsAnswered(t *testing.T) {
	process := &waitingProcess{Process: stillProcess{}, unanswered: new(atomic.Int32)}
	conn := &requestConn{Conn: scriptedConn{requests: strings.NewReader("\x00QQ")}, unanswered: process.unanswered}
	ask := func() { conn.Read(make([]byte, 1)) }
	answer := func(text string) func() { return func() { io.WriteString(conn, text) } }
	for _, step := range []struct {
		what  string
		do    func()
		works bool
	}{
		{"a query", ask, true},
		{"a notice", answer("N\x00\x00\x00\x05\x00"), true},
		{"half of the answer's end", answer("rows Z\x00\x00"), true},
		{"the other half", answer("\x00\x05I"), false},
		{"another query", ask, true},
		{"closing", func() { conn.Close() }, false},
		{"a read that crossed the closing", ask, false},
	} {
		step.do()
		if before := process.Activity(); process.Activity().WorkedSince(before, 0) != step.works {
			t.Errorf("after %s, working is not %v", step.what, step.works)
		}
	}
}
