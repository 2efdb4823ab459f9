package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

func openForBenchmark(b *testing.B) *Runner {
	r, err := New(Options{Dir: b.TempDir()})
	check(b, err)
	b.Cleanup(func() { r.Close() })
	writeOneFile(b, r, "code")
	return r
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeOneFile(b *testing.B, r *Runner, layer string) {
	check(b, r.WriteLayer(b.Context(), "app", layer, func(yield func(runner.Entry, error) bool) {
		yield(runner.Entry{Path: "routes/index.js", Content: strings.NewReader("one line\n")}, nil)
	}))
}

// reportMedian times each step, since a mean is at the mercy of whatever else the machine does.
func reportMedian(b *testing.B, step func(round int) (untimed func())) {
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		untimed := step(len(times))
		times = append(times, time.Since(start))
		if untimed != nil {
			untimed()
		}
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[len(times)/2].Nanoseconds())/1e3, "median-µs")
}

func startIdle(b *testing.B, r *Runner) *box {
	process, err := r.Start(b.Context(), runner.Spec{Owner: "app", Code: []string{"code"}, Command: "exec sleep 3600"})
	check(b, err)
	return process.(*box)
}

func BenchmarkStart(b *testing.B) {
	r := openForBenchmark(b)
	var kilobytes int64
	reportMedian(b, func(int) func() {
		sandbox := startIdle(b, r)
		return func() {
			kilobytes = sumFields(fmt.Sprintf("/proc/%d/smaps_rollup", sandbox.init.Process.Pid), "Private_Clean:", "Private_Dirty:")
			sandbox.Stop(0)
		}
	})
	b.ReportMetric(float64(kilobytes), "pid1-private-KiB")
}

func BenchmarkPorts(b *testing.B) {
	sandbox := startIdle(b, openForBenchmark(b))
	reportMedian(b, func(int) func() {
		_, err := sandbox.Ports(b.Context())
		check(b, err)
		return nil
	})
}

func BenchmarkWriteOneLineLayer(b *testing.B) {
	r := openForBenchmark(b)
	reportMedian(b, func(round int) func() {
		writeOneFile(b, r, fmt.Sprint("edit-", round))
		return nil
	})
}

func BenchmarkWriteAndSyncOneLineLayer(b *testing.B) {
	r := openForBenchmark(b)
	reportMedian(b, func(round int) func() {
		writeOneFile(b, r, fmt.Sprint("edit-", round))
		check(b, r.SyncLayers(b.Context(), "app", fmt.Sprint("edit-", round)))
		return nil
	})
}

func BenchmarkOpenFileInStack(b *testing.B) {
	r := openForBenchmark(b)
	files, err := r.OpenLayers(b.Context(), "app", "code")
	check(b, err)
	reportMedian(b, func(int) func() {
		file, err := files.Open("routes/index.js")
		check(b, err)
		check(b, file.Close())
		return nil
	})
}
