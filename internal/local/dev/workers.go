package dev

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/terminal"
)

// A worker that ends starts again after a pause, which doubles until it has lasted for stableAfter.
const (
	firstPause, longestPause = time.Second, time.Minute
	stableAfter              = 30 * time.Second
)

// workers are an app's, between one start of it and the next.
type workers struct {
	shell *shell
	plan  *buildplan.Plan
	// stop returns once all have ended.
	stop func()
}

func (w *workers) start(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for name, line := range w.plan.Dev.Workers {
		running.Go(func() { w.keepRunning(ctx, name, line) })
	}
	w.stop = func() {
		cancel()
		running.Wait()
	}
}

// restart is for an edit that the web process takes in by itself.
func (w *workers) restart(ctx context.Context) {
	w.stop()
	w.start(ctx)
}

func (w *workers) keepRunning(ctx context.Context, name, line string) {
	labelled := *w.shell
	labelled.label = "[" + name + "] "
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := labelled.run(ctx, fmt.Sprintf("worker %q", name), line)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > stableAfter {
			pause = firstPause
		}
		cause := fmt.Sprintf("The worker %q ran to its end, but a worker must keep running.", name)
		if err != nil {
			cause = terminal.Explain(err).Message
		}
		w.shell.session.Report(Event{Name: "worker_stopped", Message: fmt.Sprintf("%s It starts again in %v, or when a file changes.", cause, pause)})
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// noPages answers for an app that has only workers and routines.
func noPages(w http.ResponseWriter, _ *http.Request) {
	io.WriteString(w, "This app works in the background, and has no pages.\n")
}
