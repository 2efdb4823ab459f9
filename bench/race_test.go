// Package bench times what people wait on, beside what it is compared with. Run it with bench/run.
package bench

import (
	"cmp"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
)

var mostRounds = flag.Int("rounds", 100, "the most rounds of any comparison")

func TestMain(m *testing.M) {
	// Node parses this file at every start. That would slow each bare start, and so flatter our ratios. Only npm needs it.
	if authorities := os.Getenv("NODE_EXTRA_CA_CERTS"); authorities != "" {
		os.Setenv("npm_config_cafile", authorities)
		os.Unsetenv("NODE_EXTRA_CA_CERTS")
	}
	harness.Main(m)
}

// takeTurns returns the samples of each run. They alternate in both orders, so that other load falls on all alike.
// The first round only warms up.
func takeTurns[Sample any](rounds int, runs ...func() Sample) [][]Sample {
	samples := make([][]Sample, len(runs))
	for round := range min(rounds, *mostRounds) + 1 {
		order := slices.All(runs)
		if round%2 == 1 {
			order = slices.Backward(runs)
		}
		for i, run := range order {
			if sample := run(); round > 0 {
				samples[i] = append(samples[i], sample)
			}
		}
	}
	return samples
}

// contender is one way of doing a job. Run does it once, and returns how long the part that counts took.
type contender struct {
	name string
	run  func() time.Duration
}

// race returns each contender's median time.
func race(rounds int, contenders ...contender) (medians []figure) {
	var runs []func() time.Duration
	for _, c := range contenders {
		runs = append(runs, c.run)
	}
	for i, times := range takeTurns(rounds, runs...) {
		medians = append(medians, milliseconds(contenders[i].name, median(times)))
	}
	return medians
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func medianOf[Sample any, T cmp.Ordered](samples []Sample, measure func(Sample) T) T {
	var values []T
	for _, sample := range samples {
		values = append(values, measure(sample))
	}
	return median(values)
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}
