// Package bench times what people wait on, beside what it is compared with. Run it with bench/run.
package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// contender is one way of doing a job. Run does it once, and returns how long the part that counts took.
type contender struct {
	name string
	run  func(round int) time.Duration
}

// race has the contenders take turns, in both orders so that other load falls on all alike, and prints their medians
// beside the first one's. The first round only warms up.
func race(title string, rounds int, contenders ...contender) {
	times := map[string][]time.Duration{}
	turns := slices.Clone(contenders)
	for round := range rounds + 1 {
		for _, c := range turns {
			if took := c.run(round); round > 0 {
				times[c.name] = append(times[c.name], took)
			}
		}
		slices.Reverse(turns)
	}

	fmt.Printf("\n%s (median of %d)\n", title, rounds)
	base := median(times[contenders[0].name])
	for _, c := range contenders {
		took := median(times[c.name])
		fmt.Printf("  %-44s %8.1f ms  %5.2f×  %+8.1f ms\n", c.name, took, took/base, took-base)
	}
}

// median is in milliseconds.
func median(times []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(times))[len(times)/2]) / float64(time.Millisecond)
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}
