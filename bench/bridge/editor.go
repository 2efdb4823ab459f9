package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

const (
	roundTrips = 2000
	restTime   = 300 * time.Millisecond
)

// editor drives a bridge through its pipes. After the first failure, err is set and the rest does nothing.
type editor struct {
	input  io.Writer
	output *bufio.Reader
	update string
	err    error
}

// measure starts a bridge and takes every measure of it once.
func measure(command []string) (s sample, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	bridge := exec.CommandContext(ctx, command[0], command[1:]...)
	bridge.Stderr = os.Stderr
	// Node reads these certificates as it starts, which would slow it for no reason.
	bridge.Env = append(os.Environ(), "NODE_EXTRA_CA_CERTS=")
	input, err := bridge.StdinPipe()
	if err != nil {
		return s, err
	}
	output, err := bridge.StdoutPipe()
	if err != nil {
		return s, err
	}
	e := &editor{input: input, output: bufio.NewReaderSize(output, 64<<10), update: update()}

	start := time.Now()
	if err := bridge.Start(); err != nil {
		return s, err
	}
	e.ask(initialize, 0)
	s.firstReplyMs = milliseconds(time.Since(start))

	time.Sleep(restTime)
	if s.idleMiB, err = residentMiB(bridge.Process.Pid); err != nil {
		return s, err
	}
	trips := make([]time.Duration, roundTrips)
	for i := range trips {
		trips[i] = e.ask(setMode, 0)
	}
	s.roundTripUs = 1000 * median(trips, milliseconds)
	s.burstMs = milliseconds(e.ask(prompt, burstCount))

	if e.err != nil {
		return s, e.err
	}
	input.Close()
	return s, bridge.Wait()
}

// ask times one request, and checks every byte of the updates and the reply that it brings.
func (e *editor) ask(request string, updates int) time.Duration {
	start := time.Now()
	if e.err == nil {
		_, e.err = io.WriteString(e.input, request+"\n")
	}
	for range updates {
		e.expect(e.update)
	}
	e.expect(reply)
	return time.Since(start)
}

func (e *editor) expect(want string) {
	if e.err != nil {
		return
	}
	var line []byte
	if line, e.err = e.output.ReadSlice('\n'); e.err == nil && string(line[:len(line)-1]) != want {
		e.err = fmt.Errorf("got %q, want %q", line, want)
	}
}

func residentMiB(pid int) (float64, error) {
	output, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("run ps: %w", err)
	}
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	return kibibytes / 1024, err
}

func milliseconds(d time.Duration) float64 {
	return float64(d) / float64(time.Millisecond)
}
