// Command ghosty-acp connects an editor to an agent that runs on another machine.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/acp/bridge"
)

func main() {
	// The bridge only waits and copies. On one thread, a message passes without waking another.
	runtime.GOMAXPROCS(1)
	stdin, restore := bridge.Pollable(os.Stdin)

	// Catching signals starts two threads, which would delay the first reply. So early, no goodbye is owed yet.
	ctx, stop := context.WithCancel(context.Background())
	time.AfterFunc(10*time.Millisecond, func() { stopOnSignal(stop) })

	status := bridge.Command{
		Version: api.Version,
		Args:    os.Args[1:],
		Getenv:  os.Getenv,
		Stdin:   stdin,
		Stdout:  os.Stdout,
		Stderr:  os.Stderr,
	}.Run(ctx)
	restore()
	os.Exit(status)
}

func stopOnSignal(stop func()) {
	signal.Ignore(syscall.SIGPIPE) // an editor that has quit shows as a failed write
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	<-signals
	stop()
	time.Sleep(2 * time.Second) // neither a full pipe nor a silent server may outlast a request to stop
	os.Exit(0)
}
