package serving

import "context"

// Awake reports whether a request would be served without waiting.
func (s *Site) Awake() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current != nil
}

// Wake waits until the site is awake. If the context ends first, the site goes on waking.
func (s *Site) Wake(ctx context.Context) error {
	instance, err := s.acquire(ctx)
	if err == nil {
		s.release(instance)
	}
	return err
}
