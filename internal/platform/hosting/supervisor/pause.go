package supervisor

import "context"

// Pause stops the app, calls change while requests wait, and then lets them wake it.
func (s *Service) Pause(ctx context.Context, change func() error) error {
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
	s.supervisor.StopWhere(func(i *Instance) bool { return i.service == s })
	return change()
}

// holdRequests begins a pause once any other has ended. It returns what was serving or waking until then.
func (s *Service) holdRequests(ctx context.Context) (*Instance, *waking, error) {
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

func (s *Service) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.paused)
	s.paused = nil
	if s.alwaysOn {
		s.wake()
	}
}
