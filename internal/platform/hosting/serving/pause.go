package serving

import (
	"context"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Pause stops the app, stores a change of its data while requests wait, and then lets them wake it.
// Other servers start it again when they hear of the change.
func (s *Site) Pause(ctx context.Context, record func(q *store.Queries) error) error {
	instance, wake, err := s.holdRequests(ctx)
	if err != nil {
		return err
	}
	defer s.resume()
	if wake != nil {
		<-wake.done
	}
	if instance != nil {
		instance.drain(stopGrace)
	}
	s.sites.StopWhere(func(key store.EnvironmentKey) bool { return key == s.key })

	ctx = context.WithoutCancel(ctx)
	defer s.sites.DB.Notify(store.TopicApp, s.key.AppID)
	return s.sites.DB.Tx(ctx, func(q *store.Queries) error {
		if err := record(q); err != nil {
			return err
		}
		return q.NextGeneration(ctx, s.key)
	})
}

// holdRequests begins a pause once any other has ended. It returns what was serving or waking until then.
func (s *Site) holdRequests(ctx context.Context) (*Instance, *waking, error) {
	s.mu.Lock()
	for s.paused != nil {
		other := s.paused
		s.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	instance, wake := s.current, s.waking
	s.paused = make(chan struct{})
	s.replace(nil)
	return instance, wake, nil
}

func (s *Site) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.paused)
	s.paused = nil
	if s.alwaysOn {
		s.wake()
	}
}
