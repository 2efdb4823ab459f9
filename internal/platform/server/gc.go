package server

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	usualGCPercent = 100
	// gcHeadroom is how much garbage a busy server may pile up. Its live heap is only a few MiB, and by Go's usual
	// rule it would spend a seventh of its time collecting.
	gcHeadroom = 32 << 20
	// busyAllocation is how many bytes a second make a server busy. A flood of requests allocates that much. Deploys do
	// not, and must not get the headroom: what they leave alive would lie scattered over a large heap.
	busyAllocation = 80 << 20
	// shortestLook is the least time over which the rate of allocation is judged.
	shortestLook = 100 * time.Millisecond
	// A server that allocates less than idleAllocation a second gives back what its heap holds beyond idleSlack.
	// Go alone would keep as much again as is live.
	idleAllocation, idleSlack = 64 << 10, 2 << 20
)

// paceCollector trades memory for speed while the server is busy, and gives the memory back afterwards.
// An operator's own GOGC stands.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	last, wasBusy := readHeap(), false
	for collected := afterCollection(); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		case <-collected:
			collected = afterCollection()
		}
		if time.Since(last.at) < shortestLook {
			continue
		}
		now := readHeap()
		rate := float64(now.allocated-last.allocated) / now.at.Sub(last.at).Seconds()
		busy := rate > busyAllocation || wasBusy && rate > busyAllocation/4
		if busy {
			debug.SetGCPercent(max(usualGCPercent, int(100*gcHeadroom/max(now.live, 4<<20))))
		} else if wasBusy || rate < idleAllocation && now.held > now.live+idleSlack {
			debug.SetGCPercent(usualGCPercent)
			debug.FreeOSMemory()
		}
		last, wasBusy = now, busy
	}
}

// afterCollection returns a channel that is closed once the collector has next run.
func afterCollection() <-chan struct{} {
	collected := make(chan struct{})
	runtime.AddCleanup(new(*int), func(collected chan struct{}) { close(collected) }, collected)
	return collected
}

// heap holds counts of bytes: all that were ever allocated, those that are live, and those kept from the system.
type heap struct {
	at                    time.Time
	allocated, live, held uint64
}

func readHeap() heap {
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	bytes := func(i int) uint64 { return samples[i].Value.Uint64() }
	return heap{at: time.Now(), allocated: bytes(0), live: bytes(1), held: bytes(2) + bytes(3)}
}
