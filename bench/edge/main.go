// Command edge measures requests through Ghosty beside Caddy and Traefik. It needs wrk, caddy and traefik on PATH.
// Run it from the repository's root:
//
//	go run ./bench/edge
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"
)

// The rows of the report.
const (
	direct      = "The app itself"
	ghostyApp   = "Ghosty, private app"
	caddyAuth   = "Caddy with forward_auth"
	caddyProxy  = "Caddy, no sign-in"
	traefik     = "Traefik, no sign-in"
	ghostySmall = "Ghosty, private 1 KiB file"
	caddySmall  = "Caddy file_server, 1 KiB"
	ghostyLarge = "Ghosty, private 100 KiB file"
	caddyLarge  = "Caddy file_server, 100 KiB"
)

var comparisons = []struct {
	ours, theirs string
	least        float64
}{
	{ghostyApp, caddyAuth, 4},
	{ghostyApp, caddyProxy, 1.3},
	{ghostyApp, traefik, 1.3},
	{ghostySmall, caddySmall, 1.3},
	{ghostyLarge, caddyLarge, 1.3},
}

func main() {
	rounds := flag.Int("rounds", 5, "runs of each target")
	seconds := flag.Int("seconds", 2, "length of a run")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := compare(ctx, max(*rounds, 1), max(*seconds, 1)); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, rounds, seconds int) error {
	s, err := newStage(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	ours, err := s.startGhosty()
	if err != nil {
		return fmt.Errorf("start Ghosty: %w", err)
	}
	theirs, err := s.startPeers()
	if err != nil {
		return fmt.Errorf("start the peers: %w", err)
	}

	// They take turns, in both orders, so that other load on the machine falls on all alike.
	targets := slices.Concat(ours, theirs)
	turns, samples := slices.Clone(targets), map[string][]sample{}
	for range rounds {
		for _, t := range turns {
			measured, err := t.load(ctx, seconds)
			if err != nil {
				return fmt.Errorf("measure %s: %w", t.name, err)
			}
			samples[t.name] = append(samples[t.name], measured)
		}
		slices.Reverse(turns)
	}
	fmt.Printf("Medians of %d runs of %d s, %d connections; %s/%s, %d cores, %s\n\n",
		rounds, seconds, connections, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	return report(targets, samples)
}

func report(targets []target, samples map[string][]sample) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\trequests/s\tp99\tprocessor time a request")
	for _, t := range targets {
		middle := median(samples[t.name])
		fmt.Fprintf(table, "%s\t%.0f\t%s\t%s\n", t.name, middle.rate, middle.p99.Round(10*time.Microsecond), middle.cost.Round(time.Microsecond))
	}
	fmt.Fprintln(table, "\nGhosty against\tratio\tat least")
	for _, c := range comparisons {
		our, their := median(samples[c.ours]), median(samples[c.theirs])
		verdict := "met"
		if our.rate/their.rate < c.least || our.p99 > their.p99 {
			verdict = "missed"
		}
		fmt.Fprintf(table, "%s\t%.2f×\t%g× with p99 no worse: %s\n", c.theirs, our.rate/their.rate, c.least, verdict)
	}
	return table.Flush()
}

func median(samples []sample) sample {
	var rates []float64
	var tails, costs []time.Duration
	for _, s := range samples {
		rates, tails, costs = append(rates, s.rate), append(tails, s.p99), append(costs, s.cost)
	}
	slices.Sort(rates)
	slices.Sort(tails)
	slices.Sort(costs)
	middle := len(samples) / 2
	return sample{rates[middle], tails[middle], costs[middle]}
}
