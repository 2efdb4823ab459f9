// Command ghosty-acp connects an editor to an agent that runs on another machine.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/ghosty/ghosty/internal/acp/bridge"
)

// Version is the release, which a build may set with -ldflags "-X main.Version=…".
var Version = "0.1.0"

func main() {
	// The bridge only waits and copies. On one thread, a message passes without waking another.
	runtime.GOMAXPROCS(1)
	stdin, restore := bridge.Pollable(os.Stdin)
	// An editor that has quit then shows as a failed write, and the agent still gets a goodbye.
	signal.Ignore(syscall.SIGPIPE)
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		time.Sleep(2 * time.Second) // neither a full pipe nor a silent server may outlast a request to stop
		os.Exit(0)
	})
	status := bridge.Command{
		Version: Version,
		Args:    os.Args[1:],
		Getenv:  os.Getenv,
		Stdin:   stdin,
		Stdout:  os.Stdout,
		Stderr:  os.Stderr,
	}.Run(ctx)
	restore()
	os.Exit(status)
}
