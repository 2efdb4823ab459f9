package bench

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

// figure is one measurement, with the name of what was measured.
type figure struct {
	name  string
	value float64
	unit  string
}

func milliseconds(name string, d time.Duration) figure {
	return figure{name, float64(d) / float64(time.Millisecond), "ms"}
}

func mebibytes(name string, bytes uint64) figure {
	return figure{name, float64(bytes) / (1 << 20), "MiB"}
}

func (f figure) String() string {
	if f.value >= 100 {
		return humanize.Comma(int64(math.Round(f.value))) + " " + f.unit
	}
	return fmt.Sprintf("%.1f %s", f.value, f.unit)
}

// heading starts a Markdown table, to which each of a figure's methods below adds a row.
func heading(title string) {
	fmt.Printf("\n### %s\n\n| Path | Ghosty | Compared with | Result | Target |\n|---|---|---|---|---|\n", title)
}

func (f figure) row(peer figure, result, target string) {
	compared := ""
	if peer.name != "" {
		compared = peer.name + ": " + peer.String()
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", f.name, f, compared, result, target)
}

func verdict(met bool, format string, args ...any) string {
	if met {
		return fmt.Sprintf(format, args...) + ": met"
	}
	return fmt.Sprintf(format, args...) + ": **missed**"
}

func (f figure) ratio(peer figure) string { return fmt.Sprintf("%.2f×", f.value/peer.value) }

func (f figure) beside(peer figure) { f.row(peer, f.ratio(peer), "") }

func (f figure) under(limit float64) {
	f.row(figure{}, "", verdict(f.value < limit, "under %g %s", limit, f.unit))
}

func (f figure) atMost(factor float64, peer figure) {
	f.row(peer, f.ratio(peer), verdict(f.value <= factor*peer.value, "at most %g×", factor))
}

func (f figure) atLeast(factor float64, peer figure) {
	f.row(peer, f.ratio(peer), verdict(f.value >= factor*peer.value, "at least %g×", factor))
}

// timesLess is atMost, for a factor that reads better the other way up.
func (f figure) timesLess(factor float64, peer figure) {
	f.row(peer, peer.ratio(f)+" less", verdict(peer.value >= factor*f.value, "%g× less", factor))
}

func (f figure) within(margin float64, peer figure) {
	extra := f.value - peer.value
	f.row(peer, fmt.Sprintf("%+.0f %s", extra, f.unit), verdict(extra <= margin, "at most %+g %s", margin, f.unit))
}
