package agents

import (
	"maps"
	"sync"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// roomToStart is the memory that an agent is assumed to need, also while it has yet to take it.
const roomToStart = 128 << 20

// memoryAccount keeps awake agents from crowding out the apps: once they have used their budget, no more wake.
type memoryAccount struct {
	budget int64

	mu sync.Mutex
	// limits holds the most that each running process may use.
	limits map[runner.Process]int64
}

// add counts a process until the result is called.
func (a *memoryAccount) add(process runner.Process, limits runner.Limits) (remove func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.limits[process] = int64(limits.MemoryMB) << 20
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.limits, process)
	}
}

// hasRoom reports whether one more agent fits. One may always run.
func (a *memoryAccount) hasRoom() bool {
	a.mu.Lock()
	running := maps.Clone(a.limits)
	a.mu.Unlock()

	spare := a.budget - roomToStart
	var atMost, used int64
	for _, limit := range running {
		atMost += limit
	}
	if len(running) == 0 || atMost <= spare {
		return true
	}
	for process := range running {
		used += max(process.Memory(), roomToStart)
	}
	return used <= spare
}
