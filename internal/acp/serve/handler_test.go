package serve

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/ghosty/ghosty/internal/acp/resume"
	"github.com/ghosty/ghosty/internal/acp/wire"
)

const patience = time.Minute

// fixture is a server whose agents the test plays, through the far end of a pipe.
type fixture struct {
	t      *testing.T
	url    string
	agents chan net.Conn
	stop   func()
}

func newFixture(t *testing.T, options Options) *fixture {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	f := &fixture{t: t, url: "ws://" + listener.Addr().String(), agents: make(chan net.Conn, 10), stop: stop}
	options.Authorize = RequireToken("s3cret")
	if options.Start == nil {
		options.Start = func(*http.Request) (Agent, error) {
			near, far := net.Pipe()
			f.agents <- far
			return near, far.SetDeadline(time.Now().Add(patience))
		}
	}
	served := make(chan error)
	go func() { served <- Serve(ctx, listener, options) }()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return f
}

func (f *fixture) dial(path string, header http.Header) (*websocket.Conn, int) {
	f.t.Helper()
	conn, response, err := new(websocket.Dialer).Dial(f.url+path, header)
	if response == nil {
		f.t.Fatal(err)
	}
	if conn != nil {
		_ = conn.SetReadDeadline(time.Now().Add(patience))
		context.AfterFunc(f.t.Context(), func() { conn.Close() })
	}
	return conn, response.StatusCode
}

func (f *fixture) connect() *websocket.Conn {
	f.t.Helper()
	conn, status := f.dial("/acp?token=s3cret", nil)
	if conn == nil {
		f.t.Fatalf("status %d", status)
	}
	return conn
}

// expect reads a message, or the error that ends the connection.
func (f *fixture) expect(editor *websocket.Conn, want string) {
	f.t.Helper()
	_, message, err := editor.ReadMessage()
	if err != nil {
		message = []byte(err.Error())
	}
	if !strings.Contains(string(message), want) {
		f.t.Fatalf("got %.200q, want %q", message, want)
	}
}

func TestOnlyAnEditorWithTheTokenStartsAnAgent(t *testing.T) {
	f := newFixture(t, Options{})
	admitted := 0
	for _, test := range []struct {
		path   string
		header http.Header
		want   int
	}{
		{"/acp", nil, 401},
		{"/acp?token=", nil, 401},
		{"/acp?token=s3cre", http.Header{"Authorization": {"Bearer s3cret2"}}, 401},
		{"/acp?token=s3cret", http.Header{"Origin": {overHTTP(f.url)}}, 403},
		{"/acp?token=s3cret", http.Header{"Origin": {"null"}}, 403},
		{"/other?token=s3cret", nil, 404},
		{"/acp?token=s3cret", nil, 101},
		{"/acp?token=s3cret", http.Header{"Authorization": {"Bearer proxy"}}, 101},
		{"/acp/", http.Header{"Authorization": {"bearer s3cret"}}, 101},
	} {
		if _, status := f.dial(test.path, test.header); status != test.want {
			t.Errorf("%s with %v: status %d, want %d", test.path, test.header, status, test.want)
		} else if status == http.StatusSwitchingProtocols {
			admitted++
			<-f.agents
		}
	}
	if len(f.agents) > 0 {
		t.Errorf("more agents started than the %d admitted", admitted)
	}
}

func overHTTP(url string) string {
	return strings.Replace(url, "ws", "http", 1)
}

func TestConnectionsAreCappedUntilOneEnds(t *testing.T) {
	f := newFixture(t, Options{MaxConnections: 1})
	first := f.connect()
	if _, status := f.dial("/acp?token=s3cret", nil); status != http.StatusTooManyRequests {
		t.Fatalf("status %d", status)
	}
	first.Close()
	for start := time.Now(); time.Since(start) < patience; time.Sleep(10 * time.Millisecond) {
		if conn, _ := f.dial("/acp?token=s3cret", nil); conn != nil {
			return
		}
	}
	t.Error("the place was never freed")
}

func TestMessagesBecomeLinesAndBack(t *testing.T) {
	f := newFixture(t, Options{})
	editor, agent := f.connect(), <-f.agents
	_ = editor.WriteMessage(websocket.TextMessage, []byte("hello?"))
	f.expect(editor, `"code":-32700`)
	_ = editor.WriteMessage(websocket.TextMessage, []byte("{\n \"n\": 1.0\n}\n"))
	if line, err := bufio.NewReader(agent).ReadString('\n'); line != "{\"n\":1.0}\n" {
		t.Fatalf("the agent read %q, %v", line, err)
	}

	go func() {
		fmt.Fprint(agent, "Starting up…\n\n{ \"n\": 2 }\r\n")
		fmt.Fprintf(agent, `{"id":3,"result":"%s"}`+"\n"+`{"n":4}`, strings.Repeat("x", wire.MaxMessage))
		agent.Close()
	}()
	f.expect(editor, `{ "n": 2 }`)
	f.expect(editor, `"id":3,"error"`)
	f.expect(editor, `{"n":4}`)
	f.expect(editor, "1000 (normal): the agent exited")
}

func TestAFailedStartIsTheReasonForTheClose(t *testing.T) {
	f := newFixture(t, Options{Start: func(*http.Request) (Agent, error) {
		return nil, errors.New("no room " + strings.Repeat("é", 200))
	}})
	f.expect(f.connect(), "1011 (internal server error): no room éé")
}

func TestStoppingTheServerEndsEditorsAndAgents(t *testing.T) {
	f := newFixture(t, Options{})
	editor, agent := f.connect(), <-f.agents
	f.stop()
	f.expect(editor, "1001 (going away): the server is stopping")
	if _, err := io.ReadAll(agent); err != nil {
		t.Errorf("the agent's input did not close: %v", err)
	}
}

func TestAnEditorThatWentSilentLosesItsAgent(t *testing.T) {
	f := newFixture(t, Options{PingInterval: 20 * time.Millisecond})
	f.connect() // never reads, so answers no ping
	if _, err := io.ReadAll(<-f.agents); err != nil {
		t.Errorf("the agent's input did not close: %v", err)
	}
}

func TestAnAgentThatDoesNotReadStillEndsWithItsEditor(t *testing.T) {
	f := newFixture(t, Options{PingInterval: 100 * time.Millisecond})
	editor, agent := f.connect(), <-f.agents
	_ = editor.WriteMessage(websocket.TextMessage, []byte(`{"n":1}`))
	editor.Close()
	for {
		if _, err := fmt.Fprintln(agent); errors.Is(err, io.ErrClosedPipe) {
			return
		} else if err != nil {
			t.Fatalf("the agent was never closed: %v", err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestAHangUpAfterAnUnansweredPingGetsTheWholeGracePeriod(t *testing.T) {
	f := newFixture(t, Options{PingInterval: 200 * time.Millisecond, GraceAfterHangUp: time.Millisecond})
	editor, answer, err := new(websocket.Dialer).Dial(f.url+"/acp?token=s3cret", http.Header{resume.LinkHeader: {resume.New}})
	if err != nil {
		t.Fatal(err)
	}
	editor.SetPingHandler(func(string) error { return editor.Close() })
	for err == nil {
		_, _, err = editor.ReadMessage()
	}
	time.Sleep(100 * time.Millisecond) // The short grace period would be over by now.
	if _, status := f.dial("/acp?token=s3cret", http.Header{resume.LinkHeader: answer.Header.Values(resume.LinkHeader)}); status != http.StatusSwitchingProtocols {
		t.Errorf("resuming got status %d", status)
	}
}
