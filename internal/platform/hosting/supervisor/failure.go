package supervisor

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/problem"
)

// FailureOf returns the app's own failure in an error, or else logs the error and returns a fault of the platform.
func FailureOf(err error) *store.Failure {
	if failure, ok := errors.AsType[*store.Failure](err); ok {
		return failure
	}
	if errors.Is(err, diskspace.ErrOverAllowance) {
		return &store.Failure{Stage: store.StageDisk, Problem: problem.Problem{
			Cause: "The app was stopped because its data outgrew its disk allowance. Nothing was deleted.",
			Next:  "Deploy a version that stores less, or that deletes what it no longer needs. This one starts again by itself once an admin has raised the allowance, in the console under the app's Settings.",
		}}
	}
	if errors.Is(err, diskspace.ErrOutgrown) {
		return &store.Failure{Stage: store.StageDisk, Problem: problem.Problem{
			Cause: "The app was stopped because its data kept growing while the server's disk is nearly full. Nothing was deleted.",
			Next:  "Deploy a version that stores less, or that deletes what it no longer needs. This one starts again by itself once the server's administrator has made room.",
		}}
	}
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		return &store.Failure{Stage: store.StagePlatform, Problem: problem.Problem{Cause: refusal.Cause, Next: refusal.Next}}
	}
	fault := &store.Failure{Stage: store.StagePlatform, Problem: problem.Problem{
		Cause: "The platform failed. The app's code is not the cause.",
		Next:  "Run `ghosty redeploy`. If it happens again, ask the server's administrator to look at the server's log.",
	}}
	switch {
	case errors.Is(err, ErrBusy):
		fault.Cause = "The server has no memory left to start the app. The app's code is not the cause."
	case store.IsDiskFull(err):
		fault.Cause = "The server's disk is full. The app's code is not the cause."
		fault.Next = "Ask the server's administrator to free some space, then run `ghosty redeploy`."
	}
	slog.Error("platform fault", "error", err)
	return fault
}

// ExitFailure waits for a process to end, and describes that as a failure.
func ExitFailure(process runner.Process, stage store.Stage, memoryMB int) *store.Failure {
	exit := process.Exit()
	if exit.Fault != nil {
		return FailureOf(exit.Fault)
	}
	failure := &store.Failure{Stage: stage, ExitCode: exit.Code, OutOfMemory: exit.OutOfMemory, Refused: process.Refused()}
	switch {
	case exit.OutOfMemory:
		failure.Cause = fmt.Sprintf("The app used more than its %d MB of memory and was stopped.", memoryMB)
		failure.Next = "Make it use less, or raise memoryMB in app.config.json, then deploy again."
	case exit.Code == 0 && stage == store.StageStart:
		failure.Cause = "The app ran to its end and exited without serving anything."
		failure.Next = "Make the start command run a web server that keeps listening on the port in PORT, then deploy again."
	case stage == store.StageStart:
		failure.Cause = fmt.Sprintf("The app crashed while starting (exit status %d).", exit.Code)
		failure.Next = "Fix the error at the end of its log, then deploy again."
	default:
		failure.Cause = fmt.Sprintf("The app stopped by itself (exit status %d).", exit.Code)
		failure.Next = "Fix the error that `ghosty logs` shows, then deploy again."
	}
	return failure
}
