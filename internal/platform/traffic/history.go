package traffic

import (
	"context"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/platform/serving"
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

// history is what is known of one site.
type history struct {
	mu      sync.Mutex
	recent  recent
	minutes minutes
	// tended is set while tend is running or due.
	tended bool
	// redactor knows the secrets as they were when the latest requests came, even if they have been replaced since.
	redactor *redact.Redactor
}

// Record notes a request as its answer begins. It does no more than count and copy.
func (s *Service) Record(site *serving.Site, request Request) {
	took := time.Since(request.Start)
	if s.observe != nil {
		s.observe(request.Status, took)
	}
	h := s.history(site)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.recent.add(request, took)
	h.minutes.count(request.Start.Add(took), request.Status, took)
	s.startTending(site, h)
}

// SampleMemory sees that every running app has its memory noted, even one that has had no request.
func (s *Service) SampleMemory(context.Context) error {
	for _, site := range s.Sites.WithProcesses() {
		h := s.history(site)
		h.mu.Lock()
		s.startTending(site, h)
		h.mu.Unlock()
	}
	return nil
}

// startTending needs the history's lock.
func (s *Service) startTending(site *serving.Site, h *history) {
	if !h.tended {
		h.tended = true
		go s.tend(site, h)
	}
}

func (s *Service) history(site *serving.Site) *history {
	h, ok := s.histories.Load(site)
	if !ok {
		h, _ = s.histories.LoadOrStore(site, &history{})
	}
	return h.(*history)
}

// tend does the slow work, off the request's path: every minute for as long as the app is awake or has requests.
func (s *Service) tend(site *serving.Site, h *history) {
	memory := site.Memory()
	redactor, err := s.Secrets.Redactor(context.Background(), site.Route().AppID)

	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	h.minutes.noteMemory(now, memory)
	if err == nil {
		h.redactor = redactor
	}
	time.AfterFunc(now.Truncate(time.Minute).Add(time.Minute+time.Second).Sub(now), func() {
		awake := site.Memory() > 0
		h.mu.Lock()
		h.recent.redact(h.redactor)
		h.redactor, h.tended = nil, awake
		h.mu.Unlock()
		if awake {
			s.tend(site, h)
		}
	})
}
