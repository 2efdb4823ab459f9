package serving

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// roomToStart is the memory that a starting app is assumed to need.
	roomToStart = 128 << 20
	// longestTurn frees the place of an app that is slow to start, so that it holds up nobody else.
	longestTurn = 3 * time.Second
	// longestQueue is how long a start waits for its turn and for memory.
	longestQueue = 2 * time.Minute
)

// startQueue lets a few apps start at a time, and only while awake apps fit the memory budget.
type startQueue struct {
	sites *Sites
	turns chan struct{}
	// measuring lets one start at a time claim the room it found. starting counts those that have.
	measuring sync.Mutex
	starting  atomic.Int64
}

func newStartQueue(sites *Sites) *startQueue {
	return &startQueue{sites: sites, turns: make(chan struct{}, sites.StartsAtOnce)}
}

// enter waits for a turn. The caller calls leave when its app is up, or has failed.
func (q *startQueue) enter(ctx context.Context) (leave func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, longestQueue, ErrBusy)
	defer cancel()
	select {
	case q.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for !q.claimRoom() {
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			<-q.turns
			return nil, context.Cause(ctx)
		}
	}
	leave = sync.OnceFunc(func() {
		q.starting.Add(-1)
		<-q.turns
	})
	time.AfterFunc(longestTurn, leave)
	return leave, nil
}

func (q *startQueue) claimRoom() bool {
	q.measuring.Lock()
	defer q.measuring.Unlock()
	if !q.makeRoom() {
		return false
	}
	q.starting.Add(1)
	return true
}

// makeRoom puts idle apps to sleep, longest idle first, until one more fits. It reports whether one does.
func (q *startQueue) makeRoom() bool {
	others := q.starting.Load()
	spare := q.sites.MemoryBudget - roomToStart*(others+1)
	running := q.sites.running()
	var limits int64
	for _, instance := range running {
		if instance.process != nil {
			limits += int64(instance.version.Config().MemoryMB) << 20
		}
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
		if bytes := instance.memory(); bytes > 0 {
			excess += bytes
			candidates = append(candidates, candidate{instance, bytes, instance.site.idleSince()})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return a.idleSince.Compare(b.idleSince) })
	left := len(candidates)
	for _, c := range candidates {
		if excess > 0 && c.site.evict(c.Instance) {
			excess -= c.bytes
			left--
		}
	}
	return excess <= 0 || left == 0 && others == 0 // One app may always run.
}
