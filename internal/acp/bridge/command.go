package bridge

import (
	"context"
	"fmt"
	"io"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// Exit statuses.
const (
	exitDone   = 0 // the editor closed its input
	exitFailed = 1 // the other end refused or closed
	exitUsage  = 2
)

// Command is one run of ghosty-acp.
type Command struct {
	Version        string
	Args           []string
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run relays until either side or ctx ends, and returns the exit status. It may leave a read of Stdin unfinished.
func (c Command) Run(ctx context.Context) int {
	reporter := newReporter(c.Stderr, c.Getenv)
	if len(c.Args) != 1 {
		fmt.Fprintln(c.Stderr, reporter.text(usage.with()))
		return exitUsage
	}
	switch c.Args[0] {
	case "-h", "--help":
		fmt.Fprintln(c.Stdout, reporter.text(usage.with()))
		return exitDone
	case "-v", "--version":
		fmt.Fprintln(c.Stdout, "ghosty-acp", c.Version)
		return exitDone
	}

	settings, err := configure(c.Args[0], c.Getenv, reporter)
	relay := newRelay(settings, reporter, c.Stdout)
	if err != nil {
		// An editor shows the reply to its first request, and hides standard error.
		_ = relay.run(ctx, c.Stdin, func(context.Context) (wire.Link, error) { return nil, err })
		return exitUsage
	}
	if relay.run(ctx, c.Stdin, newDialer(settings, reporter).dial) != nil {
		return exitFailed
	}
	return exitDone
}
