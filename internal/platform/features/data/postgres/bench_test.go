//go:build linux

package postgres

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func milliseconds(work func()) float64 {
	started := time.Now()
	work()
	return time.Since(started).Seconds() * 1000
}

// BenchmarkCluster measures what an empty database costs.
func BenchmarkCluster(b *testing.B) {
	f := newFixture(b, "")
	figures := map[string][]float64{}
	note := func(unit string, value float64) { figures[unit] = append(figures[unit], value) }
	for b.Loop() {
		var account Account
		note("first-start-ms", milliseconds(func() { account = f.create(); f.sql(account, "SELECT 1") }))
		f.stop(account)
		note("wake-ms", milliseconds(func() { f.sql(account, "SELECT 1") }))
		note("memory-MiB", float64(f.Memory(account))/(1<<20))
		note("disk-MiB", float64(f.size(account.Volume))/(1<<20))
		storetest.Check(b, f.Drop(b.Context(), account))
	}
	for unit, values := range figures {
		b.ReportMetric(median(values), unit)
	}
}

// BenchmarkHistory measures history at two sizes of pgbench's database. Its write rate counts the time of a capture
// after every five seconds of writes as lost, as if nothing could be written meanwhile.
func BenchmarkHistory(b *testing.B) {
	for _, size := range []struct{ name, scale string }{{"100MB", "7"}, {"1GB", "68"}} {
		b.Run(size.name, func(b *testing.B) {
			f := newFixture(b, "")
			account := f.create()
			account.Purpose = Maintenance
			url, _ := f.listen(account)
			programs, err := f.DumpTool()
			storetest.Check(b, err)
			pgbench := func(args ...string) (perSecond float64) {
				output, err := exec.Command(filepath.Join(programs.Bin, "pgbench"), append(args, url)...).CombinedOutput()
				if err != nil {
					b.Fatalf("%v: %s", err, output)
				}
				if found := regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(output); found != nil {
					perSecond, _ = strconv.ParseFloat(string(found[1]), 64)
				}
				return perSecond
			}
			pgbench("-i", "-I", "dtGvp", "-s", size.scale)

			figures := map[string][]float64{}
			note := func(unit string, value float64) { figures[unit] = append(figures[unit], value) }
			var last string
			capture := func(name string) float64 {
				var bytes int64
				took := milliseconds(func() { last, bytes = f.capture(account, last) })
				note(name+"-ms", took)
				note(name+"-KiB", float64(bytes)/1024)
				return took
			}
			write := func() float64 { return pgbench("-n", "-N", "-c", "4", "-T", "5") }
			for b.Loop() {
				storetest.Check(b, f.administer(b.Context(), account, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots", "CHECKPOINT"))
				note("tps-without", write())
				capture("base")
				rate := write()
				note("tps-with", rate*5000/(5000+capture("5s-of-writes")))
				f.sql(account, "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid <= 1000")
				capture("1000-rows")
				capture("unchanged")
			}
			note("recover-ms", milliseconds(func() { f.recovered(last) }))
			for unit, values := range figures {
				b.ReportMetric(median(values), unit)
			}
		})
	}
}
