package deploys

import (
	"context"
	"fmt"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

type queued struct {
	runner.Runner
	slots chan struct{}
	disk  diskspace.Guard
}

// Queued returns a runner for builds, which runs some commands at once and has the rest wait.
// A deploy with nothing to install or build starts no command, and so waits for nobody.
// It ends a build that would fill the disk that apps keep their data on.
func Queued(r runner.Runner, atOnce int, disk diskspace.Guard) runner.Runner {
	return queued{r, make(chan struct{}, atOnce), disk}
}

func (q queued) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	if len(q.slots) == cap(q.slots) && spec.Stdout != nil {
		fmt.Fprintln(spec.Stdout, logs.StepMark+"Waiting for other builds to finish.")
	}
	select {
	case q.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	process, err := q.Runner.Start(ctx, spec)
	if err != nil {
		<-q.slots
		return nil, err
	}
	build := &guardedBuild{Process: process, watched: make(chan struct{})}
	go func() {
		build.watch(q.disk)
		<-q.slots
	}()
	return build, nil
}

type guardedBuild struct {
	runner.Process
	// diskFull is valid once watched is closed.
	watched  chan struct{}
	diskFull error
}

func (b *guardedBuild) watch(disk diskspace.Guard) {
	defer close(b.watched)
	for b.diskFull == nil {
		select {
		case <-b.Done():
			return
		case <-time.After(100 * time.Millisecond):
			b.diskFull = disk.Check()
		}
	}
	b.Stop(0)
}

func (b *guardedBuild) Exit() runner.Exit {
	<-b.watched
	exit := b.Process.Exit()
	if !exit.OK() && b.diskFull != nil {
		exit.Fault = b.diskFull
	}
	return exit
}
