package workflow

import (
	"context"
	"errors"

	"github.com/ghosty/ghosty/api"
)

// folderWarnings returns the warnings of the folder's plan. That it has no plan is one too.
func (e Env) folderWarnings(ctx context.Context) []api.Warning {
	plan, err := e.Plan(ctx)
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return []api.Warning{{Code: failure.Code, Text: failure.Message, Next: failure.Next}}
	} else if err != nil {
		return api.JoinWarnings() // A file that cannot be read stops a deploy, which says so.
	}
	return plan.Warnings
}
