package serving

import "time"

// sleepIfIdle runs on the site's timer, which holds mu.
func (s *Site) sleepIfIdle() {
	if s.current == nil || s.alwaysOn {
		return
	}
	idle := time.Since(s.lastUsed)
	if s.current.inFlight > 0 {
		idle = 0
	}
	if idle < s.sites.SleepAfter {
		s.after(s.sites.SleepAfter-idle, s.sleepIfIdle)
		return
	}
	s.sleep()
}

// sleep lets go of an instance that is well. The caller holds mu.
func (s *Site) sleep() {
	s.crashes.InARow = 0
	s.replace(nil)
}

func (s *Site) idleSince() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastUsed
}

// evict puts an instance to sleep, unless it is busy, must stay on, or has only just woken for a request that is on its way.
func (s *Site) evict(instance *Instance) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	justWoke := s.lastUsed.Before(instance.startedAt) && time.Since(instance.startedAt) < s.sites.StartTimeout
	if s.current != instance || instance.inFlight > 0 || s.alwaysOn || justWoke {
		return false
	}
	s.sleep()
	return true
}
