package supervisor

// Pause stops the app, calls change while requests wait, and then lets them wake it.
func (s *Service) Pause(change func() error) error {
	s.pausing.Lock()
	defer s.pausing.Unlock()
	s.mu.Lock()
	instance, wake := s.current, s.waking
	s.paused = make(chan struct{})
	s.replace(nil, "its data is being replaced. It starts again on the new data.")
	s.mu.Unlock()
	defer s.endPause()

	if wake != nil {
		<-wake.done
	}
	if instance != nil {
		instance.drain(stopGrace)
	}
	s.supervisor.StopWhere("", func(i *Instance) bool { return i.service == s })
	return change()
}

func (s *Service) endPause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.paused)
	s.paused = nil
	if s.neverSleeps() {
		s.wake()
	}
}
