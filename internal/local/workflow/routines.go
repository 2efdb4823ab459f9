package workflow

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// RunRoutine runs a routine now. A run that fails is an error, and one that takes long is returned still running.
func (e Env) RunRoutine(ctx context.Context, name string) (api.RoutineRun, error) {
	run, err := Call(ctx, e, api.RunRoutine, api.RunRoutineInput{Name: name, WaitSeconds: 40})
	if err == nil && run.Status == api.RunFailed {
		err = api.Errorf(api.CodeRoutineFailed, "The routine failed. %s", run.Detail).Then("See why with `ghosty logs`.")
	}
	return run, err
}
