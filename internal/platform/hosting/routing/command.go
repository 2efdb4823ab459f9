package routing

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/problem"
)

const (
	// CommandGrace is the time between asking a command to end and killing it.
	CommandGrace = 5 * time.Second
	commandPoll  = 250 * time.Millisecond
)

// commandProcess is a command that is meant to end, as a supervisor.Program.
type commandProcess struct {
	Version
	portless
	runner  runner.Runner
	spec    runner.Spec
	process runner.Process
	// cut is set if it was stopped before its end.
	cut atomic.Bool
}

func (p *commandProcess) MemoryMB() int { return p.spec.Limits.MemoryMB }

func (p *commandProcess) Launch(ctx context.Context) (_ runner.Process, err error) {
	p.process, err = p.runner.Start(ctx, p.spec)
	return p.process, err
}

func (p *commandProcess) AwaitReady(context.Context, time.Duration) error { return nil }

func (p *commandProcess) Stop(time.Duration) {
	select {
	case <-p.process.Done():
	default:
		p.cut.Store(true)
		p.process.Stop(CommandGrace)
	}
}

// Run runs a spec of a version once, within the memory budget, and keeps the version's code meanwhile.
// It returns only when the process has ended, even if ctx ends first. What a builder may be told of is a *problem.Problem.
func (s *Sites) Run(ctx context.Context, version Version, spec runner.Spec) (runner.Exit, error) {
	removed := &problem.Problem{Cause: "The command was stopped, because its app or preview was deleted."}
	site := s.Find(version.Deploy.AppID, version.Deploy.Preview)
	if site == nil {
		return runner.Exit{}, removed
	}
	generation := site.Route().generation
	command := &commandProcess{Version: version, runner: s.Runner, spec: spec}
	instance, err := s.supervisor.NewService(supervisor.Hooks{}).Start(ctx, command)
	if errors.Is(err, supervisor.ErrBusy) {
		return runner.Exit{}, &problem.Problem{Cause: "The command was not run, because the server has no memory left for it.", Next: "Try again later."}
	} else if err != nil {
		return runner.Exit{}, fmt.Errorf("start command: %w", err)
	}
	defer instance.Stop()
	for site.Route().generation == generation {
		select {
		case <-command.process.Done():
			if command.cut.Load() {
				return runner.Exit{}, removed
			}
			return command.process.Exit(), nil
		case <-ctx.Done():
			return runner.Exit{}, context.Cause(ctx)
		case <-time.After(commandPoll):
			if s.Find(site.key.AppID, site.key.Preview) != site {
				return runner.Exit{}, removed
			}
		}
	}
	return runner.Exit{}, &problem.Problem{Cause: "The command was stopped, because the data that it worked on was restored or replaced."}
}
