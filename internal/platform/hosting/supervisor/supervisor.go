// Package supervisor keeps apps' processes running: it starts them a few at a time, wakes them on demand, lets them
// sleep, restarts them after a crash, and keeps them within a memory budget. It knows nothing of what they serve.
package supervisor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// The reasons that a service has no instance to give.
var (
	ErrNotDeployed = errors.New("the app has not been deployed")
	ErrFailing     = errors.New("the app does not start")
	ErrBusy        = errors.New("the server has no room to wake the app")
)

// Limits bound what a supervisor runs.
type Limits struct {
	// SleepAfter is how long an app runs without a request, and StartTimeout how long it has to become healthy.
	SleepAfter, StartTimeout time.Duration
	// MemoryBudget is how many bytes all awake apps may use together.
	MemoryBudget int64
	// StartsAtOnce is how many apps may be starting at a time.
	StartsAtOnce int
}

// Supervisor holds what a server's services share.
type Supervisor struct {
	limits Limits
	// ctx ends with Close. Waking runs under it, not under the request that caused it.
	ctx    context.Context
	cancel context.CancelFunc

	// slots has a value for each start. measuring lets one at a time claim the room it found, and starting counts those that have.
	slots     chan struct{}
	measuring sync.Mutex
	starting  atomic.Int64

	mu        sync.Mutex
	instances map[*Instance]struct{}
}

// New returns a supervisor with no services.
func New(limits Limits) *Supervisor {
	s := &Supervisor{limits: limits, slots: make(chan struct{}, limits.StartsAtOnce), instances: map[*Instance]struct{}{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Instances lists every instance, including those that are starting or draining.
func (s *Supervisor) Instances() []*Instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.instances))
}

// StopWhere ends at once every instance that matches, and waits for them.
func (s *Supervisor) StopWhere(match func(*Instance) bool) {
	var stopping sync.WaitGroup
	for _, instance := range s.Instances() {
		if match(instance) {
			stopping.Go(instance.Stop)
		}
	}
	stopping.Wait()
}

// Close stops every instance, and wakes no more.
func (s *Supervisor) Close() {
	s.cancel()
	s.StopWhere(func(*Instance) bool { return true })
}
