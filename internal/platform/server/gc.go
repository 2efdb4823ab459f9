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
)

// paceCollector trades memory for speed while the server is busy, and gives the memory back afterwards.
// An operator's own GOGC stands.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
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
		busy := allocated-allocatedBefore > busyAllocation
		if busy {
			debug.SetGCPercent(max(usualGCPercent, int(100*gcHeadroom/max(live, 4<<20))))
		} else if wasBusy {
			debug.SetGCPercent(usualGCPercent)
			debug.FreeOSMemory()
		}
		allocatedBefore, wasBusy = allocated, busy
	}
}
