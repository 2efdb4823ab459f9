// Command bridge measures ghosty-acp beside a minimal Node bridge on ws. Run it from the repository's root:
//
//	go run ./bench/bridge
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
)

const nodeFolder = "bench/bridge/node"

// sample is one run of one bridge. Less is better throughout.
type sample struct {
	firstReplyMs, idleMiB, roundTripUs, burstMs float64
}

var measures = []struct {
	name   string
	of     func(sample) float64
	target float64
}{
	{"Start to first reply (ms)", func(s sample) float64 { return s.firstReplyMs }, 25},
	{fmt.Sprintf("Burst of %d updates of %d bytes (ms)", burstCount, updateSize), func(s sample) float64 { return s.burstMs }, 4},
	{"Idle memory (MiB resident)", func(s sample) float64 { return s.idleMiB }, 5},
	{"Round trip (µs)", func(s sample) float64 { return s.roundTripUs }, 1},
}

func main() {
	rounds := flag.Int("rounds", 31, "runs of each bridge")
	flag.Parse()
	if err := compare(max(*rounds, 1)); err != nil {
		log.Fatal(err)
	}
}

func compare(rounds int) error {
	folder, err := os.MkdirTemp("", "bench-bridge")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	binary := filepath.Join(folder, "ghosty-acp")
	if err := prepare(binary); err != nil {
		return err
	}
	server := httptest.NewServer(newAgent())
	defer server.Close()
	address := strings.Replace(server.URL, "http", "ws", 1) + "/acp"

	// The two take turns, and turns at going first, so that load on the machine falls on both alike.
	commands := [2][]string{{binary, address}, {"node", filepath.Join(nodeFolder, "bridge.js"), address}}
	var samples [2][]sample
	for round := range rounds {
		for _, side := range []int{round % 2, 1 - round%2} {
			measured, err := measure(commands[side])
			if err != nil {
				return fmt.Errorf("measure %s: %w", commands[side][0], err)
			}
			samples[side] = append(samples[side], measured)
		}
	}
	return report(samples[0], samples[1])
}

func prepare(binary string) error {
	build := exec.Command("go", "build", "-o", binary, "./cmd/ghosty-acp")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	install := exec.Command("npm", "ci", "--no-audit", "--no-fund")
	install.Dir = nodeFolder
	for _, step := range []*exec.Cmd{build, install} {
		if output, err := step.CombinedOutput(); err != nil {
			return fmt.Errorf("run %s: %w\n%s", step, err, output)
		}
	}
	return nil
}

func report(ours, theirs []sample) error {
	node, err := exec.Command("node", "--version").Output()
	if err != nil {
		return fmt.Errorf("ask Node's version: %w", err)
	}
	fmt.Printf("Medians of %d runs each; %s/%s, %d cores, %s, Node %s\n",
		len(ours), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), node)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\tghosty-acp\tNode and ws\tratio\ttarget")
	for _, m := range measures {
		our, their := median(ours, m.of), median(theirs, m.of)
		verdict := "met"
		if their/our < m.target {
			verdict = "missed"
		}
		fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.2f×\t%g× %s\n", m.name, our, their, their/our, m.target, verdict)
	}
	return table.Flush()
}

func median[T any](items []T, value func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
