package supervisor

// End takes the service's version away for good, and returns once nothing of it runs or is starting.
func (s *Service) End(reason string) {
	s.mu.Lock()
	wake := s.waking
	s.deployID, s.alwaysOn = "", false
	s.replace(nil, reason)
	s.mu.Unlock()
	if wake != nil {
		<-wake.done
	}
	s.supervisor.StopWhere("", func(i *Instance) bool { return i.service == s })
}

// Restart gives new requests to a new instance, lets those under way finish for a moment, and returns once this one has ended.
func (i *Instance) Restart(reason string) {
	s := i.service
	s.whileCurrent(i, func() {
		if s.sleep(reason); s.neverSleeps() {
			s.wake()
		}
	})
	i.drain(stopGrace)
	i.Stop()
}
