// Package serve puts an agent that speaks the Agent Client Protocol on standard streams behind a WebSocket.
package serve

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/ghosty/ghosty/internal/acp/resume"
	"github.com/ghosty/ghosty/internal/acp/wire"
)

// DefaultMaxConnections is the cap on connections when Options gives none.
const DefaultMaxConnections = 16

// Agent is a running agent. Write feeds its standard input and Read takes its standard output. Read ends with io.EOF,
// or with an error whose text the editor is shown. Close stops the agent, and unblocks both.
type Agent = io.ReadWriteCloser

// StrayTaker is an Agent with a log of its own. It is given the lines of its output that are not messages.
type StrayTaker interface {
	TakeStray(text []byte)
}

// Options configures a Handler.
type Options struct {
	// Authorize reports whether a request may connect. Token finds the credential in it.
	Authorize func(*http.Request) bool
	// Start starts the agent for one authorised connection. The editor is shown the text of its error.
	Start func(*http.Request) (Agent, error)
	// MaxConnections caps the agents that run at once.
	MaxConnections int
	// HasRoom, if set, reports whether the machine can take one more agent.
	HasRoom func() bool
	// Grace is how long an agent goes on after a bridge's link drops, waiting for it to resume.
	Grace time.Duration
	// GraceAfterHangUp, if set, stands in for Grace when the connection was closed rather than fell silent.
	// That is how a killed bridge looks, and one that lives is back in moments.
	GraceAfterHangUp time.Duration
	// RunsElsewhere, if set, reports whether another server behind the same address may have a link that this one lacks.
	RunsElsewhere func() bool
	// PingInterval defaults to wire.PingInterval.
	PingInterval time.Duration
	// Log defaults to discarding.
	Log *slog.Logger
}

// Handler gives each WebSocket connection an agent of its own, whatever the request's path.
type Handler struct {
	options Options
	closing context.Context
	close   context.CancelCauseFunc

	mu      sync.Mutex
	slots   map[string]*slot
	running sync.WaitGroup
}

// NewHandler returns a Handler. Close it when the server stops: http.Server does not track upgraded connections.
func NewHandler(options Options) *Handler {
	options.MaxConnections = cmp.Or(options.MaxConnections, DefaultMaxConnections)
	options.Grace = cmp.Or(options.Grace, DefaultGrace)
	options.PingInterval = cmp.Or(options.PingInterval, wire.PingInterval)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	closing, cancel := context.WithCancelCause(context.Background())
	return &Handler{options: options, closing: closing, close: cancel, slots: map[string]*slot{}}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wanted := r.Header.Get(resume.LinkHeader)
	switch {
	case len(r.Header.Values("Origin")) > 0:
		// Any web page may open a WebSocket to this computer, and a browser always names the page's origin.
		Refuse(w, http.StatusForbidden, "Web pages may not connect to an agent.")
	case !h.options.Authorize(r):
		w.Header().Set("WWW-Authenticate", "Bearer")
		Refuse(w, http.StatusUnauthorized, "The token is missing or wrong.")
	case !websocket.IsWebSocketUpgrade(r):
		Refuse(w, http.StatusUpgradeRequired, "This agent speaks WebSocket: use an address that starts with ws:// or wss://.")
	case wanted != "" && wanted != resume.New:
		h.reconnect(w, r, wanted)
	default:
		h.connect(w, r, wanted == resume.New)
	}
}

func (h *Handler) connect(w http.ResponseWriter, r *http.Request, resumable bool) {
	slot := h.admit(resumable)
	if slot == nil && h.closing.Err() != nil {
		// This is not final: by the bridge's next try, another handler or server may answer.
		http.Error(w, "The agent is being stopped.", http.StatusServiceUnavailable)
		return
	}
	if slot == nil {
		Refuse(w, http.StatusTooManyRequests, "The server has no room for another connection to this agent. Close another editor, or try again later.")
		return
	}
	defer h.release(slot)
	socket, err := h.accept(w, r, slot)
	if err != nil {
		return
	}
	link, patience := wire.Link(socket), lastWordsWait
	if resumable {
		link, patience = slot.link, lastWordsWait+h.options.Grace
		go slot.link.Carry(socket)
	}
	log := h.options.Log.With("editor", r.RemoteAddr)
	agent, err := h.options.Start(r)
	if err != nil {
		log.Error("the agent did not start", "error", err)
		agent = failedAgent{err}
	}
	log.Info("connected")
	runRelay(h.closing, link, agent, patience, log)
	log.Info("disconnected")
}

// Close ends every connection and returns once every agent has stopped.
func (h *Handler) Close() { h.CloseBecause("the server is stopping") }

// CloseBecause is Close with a reason for the editors.
func (h *Handler) CloseBecause(reason string) {
	h.mu.Lock()
	h.close(errors.New(reason))
	h.mu.Unlock()
	h.running.Wait()
}

// Refuse answers a handshake with a refusal that the bridge takes as final, so it does not wait for a sleeping host.
func Refuse(w http.ResponseWriter, status int, text string) {
	w.Header().Set(wire.AwakeHeader, "1")
	http.Error(w, text, status)
}

// failedAgent ends at once, so that a failed start reaches the editor the way a crash does.
type failedAgent struct{ err error }

func (a failedAgent) Read([]byte) (int, error)  { return 0, a.err }
func (a failedAgent) Write([]byte) (int, error) { return 0, a.err }
func (a failedAgent) Close() error              { return nil }
