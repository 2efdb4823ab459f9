package traffic

import (
	"context"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/redact"
)

// Request is one answered request.
type Request struct {
	Start time.Time
	// Path is decoded, and has no query.
	Method, Path string
	Status       int
	// ByEdge is set if the app did not give the answer.
	ByEdge bool
}

// history is what this server has seen of one site, from before the store has it.
type history struct {
	mu      sync.Mutex
	recent  recent
	minutes minutes
	// redactor knows the secrets as they were when the first of those requests came, even if they have been replaced since.
	redactor *redact.Redactor
}

// Record notes a request as its answer begins. It does no more than count and copy.
func (s *Service) Record(site *routing.Site, request Request) {
	took := time.Since(request.Start)
	if s.Observe != nil {
		s.Observe(request.Status, took)
	}
	h := s.history(site)
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.recent.entries) == 0 {
		go s.learnSecrets(site, h)
	}
	h.recent.add(request, took)
	h.minutes.at(request.Start.Add(took)).count(request.Status, took)
	if !s.changed.Load() { // A write for each request would have the processors contend.
		s.changed.Store(true)
	}
}

func (s *Service) history(site *routing.Site) *history {
	h, ok := s.histories.Load(site)
	if !ok {
		h, _ = s.histories.LoadOrStore(site, &history{})
	}
	return h.(*history)
}

func (s *Service) learnSecrets(site *routing.Site, h *history) {
	redactor, err := s.Secrets.Redactor(context.Background(), site.Key().AppID)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil && len(h.recent.entries) > 0 {
		h.redactor = redactor
	}
}
