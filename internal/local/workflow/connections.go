package workflow

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// ConnectApp asks for a connection, making the folder's app first if need be.
func (e Env) ConnectApp(ctx context.Context, in api.ConnectInput) (api.Connection, error) {
	target, err := e.Target(ctx)
	if err != nil {
		return api.Connection{}, err
	}
	return Provisioned(ctx, e, target, func() (api.Connection, error) { return On(ctx, target, api.ConnectApp, in) })
}

// RunRoutine runs a routine now. A run that fails is an error, and one that takes long is returned still running.
func (e Env) RunRoutine(ctx context.Context, name string) (api.RoutineRun, error) {
	run, err := Call(ctx, e, api.RunRoutine, api.RunRoutineInput{Name: name, WaitSeconds: 40})
	if err == nil && run.Status == api.RunFailed {
		err = api.Errorf(api.CodeRoutineFailed, "The routine failed. %s", run.Detail).Then("See why with `ghosty logs`.")
	}
	return run, err
}
