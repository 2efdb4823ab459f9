package remote

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// RunRoutine runs a routine now. A run that fails is an error, and one that takes long is returned still running.
func (t *Target) RunRoutine(ctx context.Context, in api.RunRoutineInput) (api.RoutineRun, error) {
	in.WaitSeconds = 40
	run, err := On(ctx, t, api.RunRoutine, in)
	if err == nil && run.Status == api.RunFailed {
		err = api.Errorf(api.CodeRoutineFailed, "The routine failed. %s", run.Detail).Then("See why with `ghosty logs`.")
	}
	return run, err
}
