package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	usualGCPercent = 100
	// gcHeadroom is how much garbage a busy server may pile up. Its live heap is only a few MiB, and by Go's usual
	// rule it would spend a seventh of its time collecting.
	gcHeadroom = 32 << 20
	// busyAllocation is how many bytes in a second make a server busy.
	busyAllocation = 8 << 20
	// A server that allocates less than idleAllocation in a second gives back what its heap holds beyond idleSlack.
	// Go alone would keep as much again as is live.
	idleAllocation, idleSlack = 64 << 10, 2 << 20
)

// paceCollector trades memory for speed while the server is busy, and gives the memory back afterwards.
// An operator's own GOGC stands.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	var allocatedBefore uint64
	wasBusy := false
	for seconds := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-seconds:
		}
		metrics.Read(samples)
		allocated, live := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		held := samples[2].Value.Uint64() + samples[3].Value.Uint64()
		busy, idle := allocated-allocatedBefore > busyAllocation, allocated-allocatedBefore < idleAllocation
		if busy {
			debug.SetGCPercent(max(usualGCPercent, int(100*gcHeadroom/max(live, 4<<20))))
		} else if wasBusy || idle && held > live+idleSlack {
			debug.SetGCPercent(usualGCPercent)
			debug.FreeOSMemory()
		}
		allocatedBefore, wasBusy = allocated, busy
	}
}
