package server

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// ballastBytes count as live, so the collector waits for that much more garbage. Made first and never written, they take no memory.
// The real heap is a few MiB, and by Go's usual rule a busy server would spend a seventh of its time collecting.
const ballastBytes = 8 << 20

// returnMemory returns a job that gives the system back what work has left free, once that work is over.
func returnMemory() func(context.Context) error {
	const little = 1 << 20
	var atLastRun, atLastReturn uint64
	return func(context.Context) error {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		if allocated < atLastRun+little && allocated > atLastReturn+little {
			runtime.GC() // Pools of buffers outlast one collection.
			debug.FreeOSMemory()
			atLastReturn = allocated
		}
		atLastRun = allocated
		return nil
	}
}
