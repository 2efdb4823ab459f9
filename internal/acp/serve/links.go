package serve

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/ghosty/ghosty/internal/acp/resume"
	"github.com/ghosty/ghosty/internal/acp/wire"
)

// DefaultGrace is how long an agent outlives a dropped link when Options gives no period.
const DefaultGrace = 15 * time.Minute

// slot is the place of one connection under the cap.
type slot struct {
	// id and link are set if the editor is a bridge that can resume.
	id    string
	link  *resume.Link
	freed chan struct{}
}

// admit finds a slot. If none is free, the editor that has been away longest gives up its own:
// one that was killed looks like one that will be back, and must not lock its user out.
func (h *Handler) admit(resumable bool) *slot {
	for {
		taken, absent := h.takeSlot(resumable)
		if absent == nil {
			return taken
		}
		absent.link.Abandon(errors.New("another editor needed the room"))
		<-absent.freed
	}
}

func (h *Handler) takeSlot(resumable bool) (taken, absent *slot) {
	crowded := h.options.HasRoom != nil && !h.options.HasRoom()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closing.Err() != nil {
		return nil, nil
	}
	if crowded || len(h.slots) >= h.options.MaxConnections {
		return nil, h.longestAbsent()
	}
	taken = &slot{id: rand.Text(), freed: make(chan struct{})}
	if resumable {
		taken.link = resume.NewLink(h.options.Grace, cmp.Or(h.options.GraceAfterHangUp, h.options.Grace))
	}
	h.slots[taken.id] = taken
	h.running.Add(1)
	return taken, nil
}

func (h *Handler) longestAbsent() (absent *slot) {
	since := time.Now()
	for _, s := range h.slots {
		if s.link == nil {
			continue
		}
		if at := s.link.DroppedAt(); !at.IsZero() && at.Before(since) {
			absent, since = s, at
		}
	}
	return absent
}

func (h *Handler) release(s *slot) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.slots, s.id)
	close(s.freed)
	h.running.Done()
}

// accept upgrades a request. If that fails, it has already answered it.
func (h *Handler) accept(w http.ResponseWriter, r *http.Request, s *slot) (*wire.Socket, error) {
	if s.link != nil {
		w.Header().Set(resume.LinkHeader, s.id)
		w.Header().Set(resume.GraceHeader, h.options.Grace.String())
	}
	return wire.Accept(w, r, h.options.PingInterval)
}

// reconnect gives a link its next socket.
func (h *Handler) reconnect(w http.ResponseWriter, r *http.Request, id string) {
	h.mu.Lock()
	s := h.slots[id]
	h.mu.Unlock()
	if s == nil && h.options.RunsElsewhere != nil && h.options.RunsElsewhere() {
		Refuse(w, http.StatusMisdirectedRequest, "Either the agent has stopped, or the load balancer keeps choosing a server that does not run it.")
		return
	}
	if s == nil || s.link == nil || s.link.Context().Err() != nil {
		Refuse(w, http.StatusGone, "The agent has stopped since the link dropped.")
		return
	}
	if socket, err := h.accept(w, r, s); err == nil {
		h.options.Log.Info("resumed", "editor", r.RemoteAddr)
		_ = s.link.Carry(socket) // The link itself reports an end that matters.
	}
}
