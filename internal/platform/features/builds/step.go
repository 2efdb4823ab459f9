package builds

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/toolchains"
)

// step is one command of a build, whose changes become a layer.
type step struct {
	stage   store.Stage
	command string
	env     []string
	// ownRegistry withholds the server's npm registry, since a variable would override the app's own file.
	ownRegistry bool
	code        []string
	capture     string
}

func (b *build) run(ctx context.Context, s step) error {
	if err := b.lock(ctx); err != nil {
		return err
	}
	git, err := b.gitEnv()
	if err != nil {
		return err
	}
	authorities, err := b.authorities(ctx)
	if err != nil {
		return fmt.Errorf("share certificate authorities: %w", err)
	}
	return b.execute(ctx, s.stage, runner.Spec{
		Image:   b.image,
		Owner:   b.App,
		Command: s.command,
		Env:     append(git, b.environment(s)...),
		Tools:   b.path(),
		Code:    s.code,
		Capture: s.capture,
		Volumes: append(b.caches(s.stage), authorities...),
	})
}

// execute runs a process of the build to its end, within the build's limits.
func (b *build) execute(ctx context.Context, stage store.Stage, spec runner.Spec) error {
	memoryMB := max(b.MemoryMB, b.Config.MemoryMB)
	spec.Limits, spec.Stdout, spec.Stderr = runner.Limits{MemoryMB: memoryMB, Background: true}, b.Log, b.Log
	process, err := b.runner.Start(ctx, spec)
	if err != nil {
		return fmt.Errorf("start %s: %w", stage, err)
	}
	limited, cancel := context.WithTimeout(ctx, b.TimeLimit)
	defer cancel()
	select {
	case <-process.Done():
	case <-limited.Done():
		process.Stop(0)
	}

	exit := process.Exit()
	failure := &store.Failure{Stage: stage, ExitCode: exit.Code, OutOfMemory: exit.OutOfMemory, Refused: process.Refused()}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case exit.OK():
		return nil
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		failure.Reason = store.ReasonTimedOut
		failure.Cause = fmt.Sprintf("The %s was stopped after %v without finishing.", stage, b.TimeLimit)
		failure.Next = "Check that its command ends by itself: it must not start a server, watch for changes or wait for an answer."
	case exit.Fault != nil:
		return fmt.Errorf("run %s: %w", stage, exit.Fault)
	case exit.OutOfMemory:
		failure.Cause = fmt.Sprintf("The %s ran out of memory, at %d MB.", stage, memoryMB)
		failure.Next = fmt.Sprintf(`Make it need less, or set "memoryMB" in app.config.json above %d.`, memoryMB)
	case stage == store.StageInstall:
		failure.Cause = fmt.Sprintf("Installing the app's dependencies failed, with exit status %d.", exit.Code)
		failure.Next = "The end of the log says why. Correct that, and deploy again."
	default:
		failure.Cause = fmt.Sprintf("The build failed, with exit status %d.", exit.Code)
		failure.Next = "The end of the log says why. Correct that, and deploy again."
	}
	return failure
}

// lock waits for the app's other builds, such as a preview's, since they share its caches and its dependency layers.
func (b *build) lock(ctx context.Context) (err error) {
	if b.unlock == nil {
		if others, _, _ := b.locks.Holders(b.App); others > 0 {
			b.say(logs.StepMark + "Waiting for another build of this app, for a preview or the live version. `ghosty cancel`, with --preview NAME for a preview, stops that one.")
		}
		_, b.unlock, err = b.locks.Lock(ctx, b.App)
	}
	return err
}

// environment lists a step's variables. The server's come first, so that the app's own outrank them.
func (b *build) environment(s step) []string {
	env := append(toolchains.ProxyEnv(), "NO_COLOR=1", "DO_NOT_TRACK=1")
	for _, need := range b.plan.Toolchains {
		env = append(env, b.toolchains[need.Language].Env...)
	}
	if s.ownRegistry {
		env = slices.DeleteFunc(env, toolchains.SetsNPMRegistry)
	}
	return append(env, s.env...)
}

// ownEnv lists the variables that the app's builder has set.
func (b *build) ownEnv() []string { return slices.Concat(runner.Variables(b.Config.Env), b.Secrets) }

// path lists the app's own programs and then the toolchains. One in /usr/bin goes last, or it would hide the others.
func (b *build) path() []runner.Tool {
	var tools, system []runner.Tool
	for _, bin := range b.plan.Bin {
		tools = append(tools, runner.Tool{Bin: bin})
	}
	for _, need := range b.plan.Toolchains {
		if tool := b.toolchains[need.Language].Tool; b.image != nil && isSystems(tool) {
			system = append(system, nodeParts(tool.Root)...)
		} else if tool.Root == "/usr" || tool.Bin == "/usr/bin" {
			system = append(system, tool)
		} else {
			tools = append(tools, tool)
		}
	}
	return append(tools, system...)
}
