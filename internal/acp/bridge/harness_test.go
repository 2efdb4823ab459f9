package bridge

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

const (
	patience = 90 * time.Second
	hello    = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`
	welcome  = `{"jsonrpc":"2.0","id":1,"result":{}}`
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

// transcript is standard error, readable while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// editor is the near side of a running bridge. Its pipes hold nothing, so not reading is back-pressure at once.
type editor struct {
	t      *testing.T
	input  *io.PipeWriter
	output *bufio.Reader
	stderr transcript
	ended  chan error
}

func startBridge(t *testing.T, address string, variables env, adjust ...func(*config)) *editor {
	t.Helper()
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	e := &editor{t: t, input: input, output: bufio.NewReader(output), ended: make(chan error, 1)}
	reporter := newReporter(&e.stderr, variables.get)
	settings, err := configure(address, variables.get, reporter)
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range adjust {
		change(&settings)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	context.AfterFunc(ctx, func() {
		stdin.Close()
		output.Close()
	})
	go func() {
		e.ended <- newRelay(settings, reporter, stdout).run(ctx, stdin, newDialer(settings, reporter).dial)
		stdout.Close()
	}()
	return e
}

func (e *editor) send(lines ...string) {
	_, _ = io.WriteString(e.input, strings.Join(lines, "\n")+"\n") // a bridge that has ended shows in what is read
}

func (e *editor) read() string {
	e.t.Helper()
	line, err := e.output.ReadString('\n')
	if err != nil {
		e.t.Fatalf("read %.80q: %v\nstderr: %s", line, err, &e.stderr)
	}
	return strings.TrimSuffix(line, "\n")
}

func (e *editor) expect(lines ...string) {
	e.t.Helper()
	for _, want := range lines {
		if got := e.read(); got != want {
			e.t.Fatalf("got  %.300s\nwant %.300s", got, want)
		}
	}
}

// expectError reads an error reply, and checks that standard error gives the same reason.
func (e *editor) expectError(id string, words ...string) {
	e.t.Helper()
	reply := e.read()
	reason := gjson.Get(reply, "error.message").Str
	if gjson.Get(reply, "id").Raw != id || reason == "" || !strings.Contains(e.stderr.String(), reason) {
		e.t.Fatalf("got %.300s, want an error for %s that is also in:\n%s", reply, id, &e.stderr)
	}
	for _, word := range words {
		if !strings.Contains(reason, word) {
			e.t.Errorf("%q lacks %q", reason, word)
		}
	}
}

// expectEnd checks that nothing more is printed, and whether the bridge failed.
func (e *editor) expectEnd(failed bool) {
	e.t.Helper()
	if rest, err := io.ReadAll(e.output); err != nil || len(rest) > 0 {
		e.t.Fatalf("then came %.300q, %v", rest, err)
	}
	if err := <-e.ended; (err != nil) != failed {
		e.t.Fatalf("ended with %v\nstderr: %s", err, &e.stderr)
	}
}

// peer is the far side of a WebSocket.
type peer struct{ *websocket.Conn }

func (p peer) read() string {
	_, message, _ := p.ReadMessage() // empty once the bridge has gone
	return string(message)
}

func (p peer) send(frames ...string) {
	for _, frame := range frames {
		_ = p.WriteMessage(websocket.TextMessage, []byte(frame))
	}
}

func (p peer) awaitClose() {
	for p.read() != "" {
	}
}

func upgrade(script func(peer)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			defer conn.Close()
			script(peer{conn})
		}
	}
}

func greet(p peer) {
	p.read()
	p.send(welcome)
	p.awaitClose()
}

// mirror returns each message as the params of a notification, so that it settles no request.
func mirror(p peer) {
	for message := p.read(); message != ""; message = p.read() {
		p.send(mirrored(message))
	}
}

func mirrored(message string) string {
	return `{"method":"_saw","params":` + message + `}`
}

// listen serves handler on loopback, and returns its WebSocket address.
func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "http", "ws", 1) + "/acp"
}

func overHTTP(address string) string {
	return strings.Replace(address, "ws", "http", 1)
}
