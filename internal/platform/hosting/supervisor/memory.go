package supervisor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/tick"
)

const (
	// roomToStart is the memory that a starting app is assumed to need.
	roomToStart = 128 << 20
	// An app is idle once it has been watched for leastWatch since its last request, and is neither working nor pausing.
	leastWatch = 2 * time.Second
	workLasts  = 30 * time.Second
	// For leastPause after its own work, or twice its longest pause, it may be between two steps.
	leastPause = 15 * time.Minute
)

// use ranks instances by what stopping one would cost.
type use int

const (
	// leaving is an instance that is being stopped already.
	leaving use = iota
	idle
	pausing
	scheduled
	working
	// needed is never stopped for room.
	needed
)

// use needs the service's lock.
func (i *Instance) use() use {
	s := i.service
	justWoke := s.awaited && time.Since(i.startedAt) < s.supervisor.limits.StartTimeout
	switch {
	case i.retired && i.inFlight == 0:
		return leaving
	case s.current != i || i.inFlight > 0 || s.alwaysOn || justWoke || i.holdsData():
		return needed
	case i.isWorking():
		return working
	case i.watchedFor() < leastWatch:
		return needed
	case s.scheduler != "":
		return scheduled
	case i.mayBePausing():
		return pausing
	}
	return idle
}

// findRoom chooses what to stop so that the rest fit in some bytes: the cheapest first, then the longest idle, and
// none whose use is above worst. It also returns how many would be left. The caller holds measuring.
func (s *Supervisor) findRoom(bytes int64, worst use) (stop []*Instance, left int, fits bool) {
	instances := s.Instances()
	var limits int64
	for _, i := range instances {
		limits += int64(i.memoryMB) << 20
	}
	if limits <= bytes {
		return nil, len(instances), true // They would fit even at their limits, so there is no need to measure.
	}
	used, excess := map[*Instance]int64{}, -bytes
	for _, i := range instances {
		used[i] = i.Memory()
		excess += used[i]
	}
	if excess <= 0 {
		return nil, len(instances), true
	}

	type candidate struct {
		*Instance
		use        use
		lastActive time.Time
	}
	var candidates []candidate
	for _, i := range instances {
		if used[i] > 0 {
			i.observe()
			i.service.mu.Lock()
			candidates = append(candidates, candidate{i, i.use(), i.lastActive()})
			i.service.mu.Unlock()
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.use, b.use), a.lastActive.Compare(b.lastActive))
	})
	for _, c := range candidates {
		if excess > 0 && c.use <= worst {
			stop, excess = append(stop, c.Instance), excess-used[c.Instance]
		}
	}
	return stop, len(candidates) - len(stop), excess <= 0
}

// roomForOneMore is findRoom for a start. One app may always run.
func (s *Supervisor) roomForOneMore(worst use) (stop []*Instance, fits bool) {
	others := s.starting.Load()
	stop, left, fits := s.findRoom(s.limits.MemoryBudget-roomToStart*(others+1), worst)
	return stop, fits || left == 0 && others == 0
}

// claimRoom stops nothing unless that makes room for one more start, which it then counts.
func (s *Supervisor) claimRoom(worst use) bool {
	s.measuring.Lock()
	defer s.measuring.Unlock()
	stop, fits := s.roomForOneMore(worst)
	if !fits || slices.ContainsFunc(stop, func(i *Instance) bool { return !i.evict(worst) }) {
		return false
	}
	s.starting.Add(1)
	return true
}

// keepWithinBudget stops idle apps when those that run have grown, until Close.
func (s *Supervisor) keepWithinBudget() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-tick.After(watchEvery):
		}
		s.measuring.Lock()
		stop, left, _ := s.findRoom(s.limits.MemoryBudget, idle)
		for n, i := range stop {
			if left > 0 || n < len(stop)-1 {
				i.evict(idle)
			}
		}
		s.measuring.Unlock()
	}
}

// evict stops an instance for its memory, unless its use has risen above worst. One that was not idle comes back when there is room.
func (i *Instance) evict(worst use) bool {
	s := i.service
	s.mu.Lock()
	defer s.mu.Unlock()
	use := i.use()
	switch {
	case use > worst:
		return false
	case use == idle:
		s.sleep("it was idle, and the server needed its memory for other apps. It starts again at the next request.")
	case use != leaving:
		loss := cutShort
		if use == scheduled {
			loss = fmt.Sprintf("The jobs that it schedules with %s do not run meanwhile.", s.scheduler)
		} else if use == pausing {
			loss = fmt.Sprintf("It last worked by itself %v ago: if it was between two steps of a job, that was cut short.", time.Since(i.workedAt).Round(time.Second))
		}
		loss += " It starts again when there is room, or at the next request."
		s.crashes.InARow = 0
		s.replace(nil, "the server needed its memory, and no idle app was left to stop. "+loss)
		s.resumeAfter(resumeRetry)
		s.hooks.Interrupted(s.deployID, loss)
	}
	return true
}
