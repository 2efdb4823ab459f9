package workflow

import (
	"context"
	"errors"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/local/codesync"
	"github.com/ghosty/ghosty/internal/problem"
)

// CodeCannotBuild is a folder that holds no app that Ghosty can build.
const CodeCannotBuild api.Code = "CANNOT_BUILD"

// Plan tells how the platform would build the app that the caller is in, or else the caller's folder itself.
// It looks only at the files that a deploy would send.
func (e Env) Plan(ctx context.Context) (*buildplan.Plan, error) {
	here, err := e.locate()
	if err != nil {
		return nil, err
	}
	dir, err := e.Path("")
	if here.folder != nil {
		dir, err = here.folder.Dir, here.problem
	}
	if err != nil {
		return nil, err
	}
	files, err := codesync.Shipped(ctx, dir)
	if err != nil {
		return nil, err
	}
	plan, err := buildplan.Detect(files, here.config)
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		return nil, refusal.WithCode(CodeCannotBuild)
	}
	if err != nil {
		return nil, err
	}
	left := findLeftBehind(ctx, dir, here.config, func() []api.Secret { return e.storedSecrets(ctx, here) })
	plan.Warnings = api.JoinWarnings(plan.Warnings, left.warnings)
	return plan, nil
}
