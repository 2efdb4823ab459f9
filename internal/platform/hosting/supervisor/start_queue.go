package supervisor

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// roomToStart is the memory that a starting app is assumed to need.
	roomToStart = 128 << 20
	// longestSlot frees the slot of an app that is slow to start, so that it holds up nobody else.
	longestSlot = 3 * time.Second
	// longestQueue is how long a start waits for a slot and for memory.
	longestQueue = 2 * time.Minute
)

// awaitSlot lets a few apps start at a time, and only while awake apps fit the memory budget.
// The caller calls leave when its app is up, or has failed.
func (s *Supervisor) awaitSlot(ctx context.Context) (leave func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, longestQueue, ErrBusy)
	defer cancel()
	select {
	case s.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for !s.claimRoom() {
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			<-s.slots
			return nil, context.Cause(ctx)
		}
	}
	leave = sync.OnceFunc(func() {
		s.starting.Add(-1)
		<-s.slots
	})
	time.AfterFunc(longestSlot, leave)
	return leave, nil
}

// claimRoom puts idle apps to sleep, longest idle first, until one more fits. It reports whether one does.
func (s *Supervisor) claimRoom() bool {
	s.measuring.Lock()
	defer s.measuring.Unlock()
	others := s.starting.Add(1) - 1
	spare := s.limits.MemoryBudget - roomToStart*(others+1)
	running := s.Instances()
	var limits int64
	for _, instance := range running {
		limits += int64(instance.memoryMB) << 20
	}
	if limits <= spare {
		return true // They would fit even at their limits, so there is no need to measure.
	}

	type candidate struct {
		*Instance
		bytes     int64
		idleSince time.Time
	}
	excess := -spare
	var candidates []candidate
	for _, instance := range running {
		if bytes := instance.Memory(); bytes > 0 {
			excess += bytes
			instance.service.mu.Lock()
			candidates = append(candidates, candidate{instance, bytes, instance.service.lastUsed})
			instance.service.mu.Unlock()
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return a.idleSince.Compare(b.idleSince) })
	left := len(candidates)
	for _, c := range candidates {
		if excess > 0 && c.service.evict(c.Instance) {
			excess -= c.bytes
			left--
		}
	}
	fits := excess <= 0 || left == 0 && others == 0 // One app may always run.
	if !fits {
		s.starting.Add(-1)
	}
	return fits
}
