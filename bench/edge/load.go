package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

const connections = 32

// target is one thing to measure. Its host is on loopback, whatever its name.
type target struct {
	name, url, cookie string
	server            *exec.Cmd
}

type sample struct {
	rate float64
	p99  time.Duration
	// cost is the server's own processor time for one request. Other load on the machine changes it least.
	cost time.Duration
}

// load runs wrk once. Any request that fails spoils the run.
func (t target) load(ctx context.Context, seconds int) (s sample, err error) {
	address, err := url.Parse(t.url)
	if err != nil {
		return s, err
	}
	args := []string{"--threads=1", "--connections=" + strconv.Itoa(connections), "--duration=" + strconv.Itoa(seconds), "--latency", "--header=Host: " + address.Host}
	if t.cookie != "" {
		args = append(args, "--header=Cookie: "+t.cookie)
	}
	address.Host = "127.0.0.1:" + address.Port()
	before := processorTime(t.server)
	output, err := exec.CommandContext(ctx, "wrk", append(args, address.String())...).CombinedOutput()
	if err != nil {
		return s, fmt.Errorf("run wrk: %w\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		label, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch label {
		case "Requests/sec:":
			s.rate, _ = strconv.ParseFloat(strings.TrimSpace(value), 64)
		case "99%":
			s.p99, _ = time.ParseDuration(strings.TrimSpace(value))
		case "Non-2xx", "Socket":
			return s, fmt.Errorf("requests failed: %s", line)
		}
	}
	if s.rate == 0 || s.p99 == 0 {
		return s, fmt.Errorf("wrk gave no figures:\n%s", output)
	}
	s.cost = (processorTime(t.server) - before) / time.Duration(s.rate*float64(seconds))
	return s, nil
}

// processorTime is zero on a system with no /proc.
func processorTime(server *exec.Cmd) time.Duration {
	const userField, systemField, tick = 13, 14, 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", server.Process.Pid))
	fields := strings.Fields(string(stat))
	if len(fields) <= systemField {
		return 0
	}
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick
}
