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

// WithProcesses lists the sites that have a process, which a sleeping or static one has not. A site may come twice.
func (s *Sites) WithProcesses() (sites []*Site) {
	for _, instance := range s.running() {
		if instance.process != nil {
			sites = append(sites, instance.site)
		}
	}
	return sites
}
