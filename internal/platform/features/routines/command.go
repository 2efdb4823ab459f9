package routines

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/problem"
)

// aliveEvery is how often a command's server records that it is still going.
const aliveEvery = time.Minute

// runCommand returns once the routine's command has ended, with why it failed or else "".
func (s *Service) runCommand(e *entry, run store.RoutineRun) (failure string) {
	ctx, stop := context.WithCancelCause(s.ctx)
	defer stop(nil)
	go s.keepAlive(ctx, run, stop)
	ctx, cancel := context.WithTimeoutCause(ctx, e.TimeLimit(), &problem.Problem{
		Cause: fmt.Sprintf("The command had not finished after %v, and was stopped.", e.TimeLimit()), Next: `If it needs longer, raise the routine's "timeout" in app.config.json.`,
	})
	defer cancel()

	exit, err := s.execute(ctx, e)
	switch {
	case err == nil && exit.OK():
		return ""
	case s.ctx.Err() != nil:
		return interrupted
	case err != nil:
		return explain(err)
	case exit.Fault != nil:
		return explain(exit.Fault)
	case exit.OutOfMemory:
		return `The command ran out of memory. Have it work in smaller batches, or raise "memoryMB" in app.config.json.`
	}
	return fmt.Sprintf("The command ended with exit status %d.", exit.Code)
}

func explain(err error) string {
	told, ok := errors.AsType[*problem.Problem](err)
	if !ok {
		told = &supervisor.FailureOf(err).Problem
	}
	if told.Next == "" {
		return told.Cause
	}
	return told.Cause + " " + told.Next
}

// execute gives the command the secrets that the live version runs with. Unlike one that is typed, it is part of the code.
func (s *Service) execute(ctx context.Context, e *entry) (runner.Exit, error) {
	version, _, err := s.Sites.Serving(ctx, store.EnvironmentKey{AppID: e.appID})
	if err != nil {
		return runner.Exit{}, err
	}
	command, found := version.Release().Routines[e.Name]
	if !found {
		return runner.Exit{}, &problem.Problem{Cause: "A deploy has just removed this routine's command."}
	}
	spec, err := s.Sites.Spec(ctx, version, command)
	if err != nil {
		return runner.Exit{}, err
	}
	output, err := s.Sites.Capture(ctx, version, e.Name, nil)
	if err != nil {
		return runner.Exit{}, err
	}
	defer output.Close()
	spec.Stdout, spec.Stderr, spec.Limits.Background = output, output, true
	return s.Sites.Run(ctx, version, spec)
}

// keepAlive keeps other servers from taking a run for abandoned, and stops the command before they could.
func (s *Service) keepAlive(ctx context.Context, run store.RoutineRun, stop context.CancelCauseFunc) {
	unheard := time.AfterFunc(longestRun, func() {
		stop(&problem.Problem{Cause: "The command was stopped, because its server could not reach the platform's database."})
	})
	defer unheard.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(aliveEvery):
		}
		run.AliveAt = store.Now()
		if err := s.DB.KeepRoutineRunAlive(ctx, run); err == nil {
			unheard.Reset(time.Until(run.AliveAt.Time().Add(longestRun)))
		} else if ctx.Err() == nil {
			slog.Warn("record that a routine still runs", "app", run.AppID, "routine", run.Routine, "error", err)
		}
	}
}
