package agents

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/acp/serve"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	// maxEditors is how many editors may be connected to one agent through one server.
	maxEditors = 4
	// graceAfterHangUp is how long an agent outlives a bridge that seems to have been killed.
	// It leaves time for a proxy in front of the server to restart, which looks the same.
	graceAfterHangUp = 30 * time.Second
)

var (
	errChanged  = errors.New("the agent was updated or deleted")
	errStopping = errors.New("the server is stopping")
)

// box is what runs on this server for one revision of an agent: editors' processes, or its set-up.
type box struct {
	agentID  string
	revision int64
	// alive ends when the box is stopped, and its cause says why.
	alive context.Context
	end   context.CancelCauseFunc

	handler   *serve.Handler
	preparing sync.WaitGroup
}

// box returns an agent's box, in place of any for an earlier revision. Once the service is closed, it is one that
// has stopped. The caller holds the lock.
func (s *Service) box(agent store.Agent) *box {
	s.stopBoxBefore(agent.ID, agent.Revision)
	if b := s.boxes[agent.ID]; b != nil {
		return b
	}
	b := &box{agentID: agent.ID, revision: agent.Revision}
	b.alive, b.end = context.WithCancelCause(context.Background())
	b.handler = serve.NewHandler(serve.Options{
		Authorize:        func(*http.Request) bool { return true }, // ServeHTTP has, and with better words for a refusal.
		Start:            func(r *http.Request) (serve.Agent, error) { return s.wake(b, callerOf(r)) },
		MaxConnections:   maxEditors,
		HasRoom:          s.memory.hasRoom,
		GraceAfterHangUp: graceAfterHangUp,
		RunsElsewhere: func() bool {
			_, elsewhere, err := s.Locks.Holders(editorsLock(agent.ID))
			return elsewhere > 0 || err != nil
		},
	})
	if s.closed {
		b.end(errStopping)
		b.handler.Close()
	} else {
		s.boxes[agent.ID] = b
	}
	return b
}

// stopBox does not wait: whoever needs the volumes next waits for their locks. The caller holds the lock.
func (s *Service) stopBox(b *box, why error) {
	delete(s.boxes, b.agentID)
	b.end(why)
	s.stopping.Go(func() {
		b.handler.CloseBecause(why.Error())
		b.preparing.Wait()
	})
}

// stopBoxBefore stops an agent's box if it is for an earlier revision. The caller holds the lock.
func (s *Service) stopBoxBefore(agentID string, revision int64) {
	if b := s.boxes[agentID]; b != nil && b.revision < revision {
		s.stopBox(b, errChanged)
	}
}

// stopIfChanged goes by the store, since a notice from another server may come after later changes.
// It ignores the notice that others were lost: Resume finds every agent whose maintenance waits for this server.
func (s *Service) stopIfChanged(agentID string) {
	agent, err := s.DB.Agent(context.Background(), agentID)
	if errors.Is(err, store.ErrNotFound) {
		agent.Revision = math.MaxInt64
	} else if err != nil {
		slog.Error("look for changes to agent", "agent", agentID, "error", err)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopBoxBefore(agentID, agent.Revision)
}

// Close says goodbye to every editor, and returns once every agent has stopped.
func (s *Service) Close() {
	s.mu.Lock()
	s.closed = true
	for _, b := range s.boxes {
		s.stopBox(b, errStopping)
	}
	s.mu.Unlock()
	s.stopping.Wait()
}
