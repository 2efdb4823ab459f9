package agents

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/ghosty/ghosty/internal/acp/serve"
)

// maxEditors is how many editors may be connected to one agent.
const maxEditors = 4

var (
	errChanged  = errors.New("the agent was updated or deleted")
	errStopping = errors.New("the server is stopping")
)

// box is what runs for an agent on this server. An update or a deletion stops it, and a later use makes another.
type box struct {
	// alive ends when the box is stopped, and its cause says why.
	alive context.Context
	end   context.CancelCauseFunc

	handler   *serve.Handler
	editors   atomic.Int32
	preparing sync.WaitGroup
	// turn is held by a set-up, so that two never share the volumes.
	turn sync.Mutex
}

// box returns an agent's box. Once the service is closed, it is one that has stopped.
// The caller holds the lock.
func (s *Service) box(agentID string) *box {
	if b := s.boxes[agentID]; b != nil {
		return b
	}
	b := new(box)
	b.alive, b.end = context.WithCancelCause(context.Background())
	b.handler = serve.NewHandler(serve.Options{
		Authorize:      func(*http.Request) bool { return true }, // ServeHTTP has, and with better words for a refusal.
		Start:          func(r *http.Request) (serve.Agent, error) { return s.wake(b, agentID, callerOf(r)) },
		MaxConnections: maxEditors,
		HasRoom:        s.memory.hasRoom,
	})
	if s.closed {
		b.stop(errStopping)
	} else {
		s.boxes[agentID] = b
	}
	return b
}

// stop returns once the box's processes have ended.
func (b *box) stop(why error) {
	b.end(why)
	b.handler.CloseBecause(why.Error())
	b.preparing.Wait()
}

// stopBox leaves the box in place until it has stopped, so that no other starts beside it.
func (s *Service) stopBox(agentID string) {
	s.mu.Lock()
	b := s.boxes[agentID]
	if b != nil {
		b.end(errChanged)
	}
	s.mu.Unlock()
	if b == nil {
		return
	}
	b.stop(errChanged)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.boxes[agentID] == b {
		delete(s.boxes, agentID)
	}
}

func (s *Service) editors(agentID string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.boxes[agentID]; b != nil {
		return int(b.editors.Load())
	}
	return 0
}

// Close says goodbye to every editor, and returns once every agent has stopped.
func (s *Service) Close() {
	s.mu.Lock()
	s.closed = true
	var stopping sync.WaitGroup
	for _, b := range s.boxes {
		b.end(errStopping) // under the lock, so that no set-up starts after the wait for them has begun
		stopping.Go(func() { b.stop(errStopping) })
	}
	s.mu.Unlock()
	stopping.Wait()
}
