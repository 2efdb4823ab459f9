package deploys

import (
	"context"
	"slices"

	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// supplied returns the variables that integrations give the deploy, apart from those that its config or some secrets set.
func (j *job) supplied(ctx context.Context, secrets []string) (map[string]string, error) {
	if j.Supplied == nil {
		return nil, nil
	}
	return j.Supplied(ctx, routing.Version{Deploy: j.deploy}, slices.Concat(runner.Variables(j.deploy.Build.V.Config.Env), secrets))
}
