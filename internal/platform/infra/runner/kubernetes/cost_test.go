//go:build cluster

package kubernetes_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
)

// BenchmarkWake starts one app after another, each with an image of its own, and keeps them all awake.
func BenchmarkWake(b *testing.B) {
	r := open(b, options(runnertest.Dir(b)))
	apps := 0
	wake := func() {
		apps++
		spec := runnertest.Task("listen", ":$PORT")
		spec.Owner, spec.Name = fmt.Sprint("app-", apps), "one"
		if !answers(b, start(b, r, spec)) {
			b.Fatal("the app did not answer")
		}
	}
	// The nodes pull the base and the program only once.
	wake()
	wake()
	before := heldBytes()
	for b.Loop() {
		wake()
	}
	b.ReportMetric((heldBytes()-before)/float64(b.N)/1024, "server-KiB/app")
}

func heldBytes() float64 {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}
