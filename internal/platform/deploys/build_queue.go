package deploys

import (
	"context"
	"fmt"
	"runtime"

	"github.com/ghosty/ghosty/internal/platform/runner"
)

type queued struct {
	runner.Runner
	turns chan struct{}
}

// Queued returns a runner for builds, which runs a few commands at a time and has the rest wait.
// A deploy with nothing to install or build starts no command, and so waits for nobody.
func Queued(r runner.Runner) runner.Runner {
	return queued{r, make(chan struct{}, max(2, runtime.NumCPU()))}
}

func (q queued) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	if len(q.turns) == cap(q.turns) && spec.Stdout != nil {
		fmt.Fprintln(spec.Stdout, "==> Waiting for other builds to finish.")
	}
	select {
	case q.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	process, err := q.Runner.Start(ctx, spec)
	go func() {
		if err == nil {
			<-process.Done()
		}
		<-q.turns
	}()
	return process, err
}
