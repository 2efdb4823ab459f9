// Package supervisor keeps apps' processes running: it starts them a few at a time, wakes them on demand, restarts them
// after a crash or a hang, and stops idle ones to keep within a memory budget. It knows nothing of what they serve.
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
	// SleepAfter is how long an app runs while it is idle. With zero it is stopped only to make room.
	SleepAfter time.Duration
	// StartTimeout is how long an app has to become healthy.
	StartTimeout time.Duration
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
	// resuming has a value for each start that no request waits for.
	resuming chan struct{}

	mu        sync.Mutex
	instances map[*Instance]struct{}
}

// New returns a supervisor with no services.
func New(limits Limits) *Supervisor {
	s := &Supervisor{limits: limits, slots: make(chan struct{}, limits.StartsAtOnce), instances: map[*Instance]struct{}{}}
	s.resuming = make(chan struct{}, max(1, limits.StartsAtOnce/2))
	s.ctx, s.cancel = context.WithCancel(context.Background())
	go s.keepWithinBudget()
	return s
}

// Instances lists every instance, including those that are starting or draining.
func (s *Supervisor) Instances() []*Instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.instances))
}

// StopWhere ends at once every instance that matches, and waits for them. Those that were serving are given the reason.
func (s *Supervisor) StopWhere(reason string, match func(*Instance) bool) {
	var stopping sync.WaitGroup
	for _, instance := range s.Instances() {
		if match(instance) {
			stopping.Go(func() { instance.stop(stopGrace, reason) })
		}
	}
	stopping.Wait()
}

// Close stops every instance, and wakes no more.
func (s *Supervisor) Close() {
	s.cancel()
	s.StopWhere("the server is shutting down. The app starts again with it.", func(*Instance) bool { return true })
}
