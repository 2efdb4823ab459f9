package supervisor

import "time"

// sleepIfIdle runs on the service's timer, which holds mu.
func (s *Service) sleepIfIdle() {
	if s.current == nil || s.alwaysOn {
		return
	}
	idle := time.Since(s.lastUsed)
	if s.current.inFlight > 0 {
		idle = 0
	}
	if idle < s.supervisor.limits.SleepAfter {
		s.after(s.supervisor.limits.SleepAfter-idle, s.sleepIfIdle)
		return
	}
	s.sleep()
}

// sleep lets go of an instance that is well. The caller holds mu.
func (s *Service) sleep() {
	s.crashes.InARow = 0
	s.replace(nil)
}

// letGo takes an instance that is being stopped out of service, if it is still in it.
func (s *Service) letGo(instance *Instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == instance {
		s.sleep()
		if s.alwaysOn {
			s.wake()
		}
	}
}

// evict puts an instance to sleep, unless it is busy, must stay on, or has only just woken for a request that is on its way.
func (s *Service) evict(instance *Instance) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	justWoke := s.lastUsed.Before(instance.startedAt) && time.Since(instance.startedAt) < s.supervisor.limits.StartTimeout
	if s.current != instance || instance.inFlight > 0 || s.alwaysOn || justWoke {
		return false
	}
	s.sleep()
	return true
}
