package traffic

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/tick"
	"github.com/ghosty/ghosty/internal/redact"
)

const (
	// saveEvery bounds what a killed server loses, and how late other servers see a request.
	saveEvery = 2 * time.Second
	// sitesPerCommit keeps a transaction short, since on SQLite every other write waits for it.
	sitesPerCommit = 10
	lastSaveWait   = 5 * time.Second
)

// Start saves what is recorded in the background. Calling stop ends that, after one last save.
func (s *Service) Start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		complaints := rate.Sometimes{Interval: time.Minute} // A full disk fails every save.
		samples := rate.Sometimes{Interval: 10 * time.Second}
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.After(saveEvery):
			}
			if samples.Do(s.sampleMemory); !s.changed.Swap(false) {
				continue
			}
			if err := s.save(ctx); err != nil && ctx.Err() == nil {
				s.changed.Store(true)
				complaints.Do(func() { slog.Error("save apps' traffic", "error", err) })
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
		ctx, cancel := context.WithTimeout(context.Background(), lastSaveWait)
		defer cancel()
		if err := s.save(ctx); err != nil {
			slog.Error("save apps' traffic", "error", err)
		}
	}
}

// batch is what one site has that the store lacks. It stays in the site's history until it is stored.
type batch struct {
	key      store.EnvironmentKey
	history  *history
	requests []store.Request
	minutes  []store.TrafficMinute
	redactor *redact.Redactor
}

func (s *Service) save(ctx context.Context) (failed error) {
	var batches []batch
	for key := range s.histories.Range {
		site := key.(*routing.Site)
		if s.Sites.Find(site.Key().AppID, site.Key().Preview) != site {
			s.histories.Delete(site)
			continue
		}
		b, err := s.unsaved(ctx, site)
		if err != nil {
			failed = err
		} else if len(b.requests)+len(b.minutes) > 0 {
			batches = append(batches, b)
		}
	}
	for some := range slices.Chunk(batches, sitesPerCommit) {
		if err := s.DB.Tx(ctx, func(q *store.Queries) error { return storeBatches(ctx, q, some) }); err != nil {
			return err
		}
		for _, b := range some {
			b.markSaved()
		}
	}
	return failed
}

func (s *Service) unsaved(ctx context.Context, site *routing.Site) (batch, error) {
	h := s.history(site)
	b := batch{key: site.Key(), history: h}
	h.mu.Lock()
	entries, earlier := slices.Clone(h.recent.entries), h.redactor
	b.minutes = h.minutes.unsaved(b.key, s.writer)
	h.mu.Unlock()
	if len(entries) == 0 {
		return b, nil
	}

	var err error
	if b.redactor, err = s.Secrets.Redactor(ctx, b.key.AppID); err != nil {
		return b, fmt.Errorf("load secrets to redact: %w", err)
	}
	for _, e := range entries {
		b.requests = append(b.requests, e.row(b.key, earlier, b.redactor))
	}
	return b, nil
}

func storeBatches(ctx context.Context, q *store.Queries, batches []batch) error {
	for _, b := range batches {
		if _, err := q.Environment(ctx, b.key); errors.Is(err, store.ErrNotFound) {
			continue // It was removed just now.
		} else if err != nil {
			return err
		}
		if err := q.AddRequests(ctx, b.requests, maxRecent); err != nil {
			return err
		}
		for _, minute := range b.minutes {
			if err := q.PutTrafficMinute(ctx, minute); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b batch) markSaved() {
	h := b.history
	h.mu.Lock()
	defer h.mu.Unlock()
	h.minutes.markSaved(b.minutes)
	if len(b.requests) == 0 {
		return
	}
	h.recent.dropThrough(b.requests[len(b.requests)-1].Position)
	if h.redactor = b.redactor; len(h.recent.entries) == 0 {
		h.redactor = nil
	}
}
