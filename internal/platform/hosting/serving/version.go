package serving

import (
	"context"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/features/secrets"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Version is a built deploy, with the secrets it runs on.
type Version struct {
	Deploy  store.Deploy
	Secrets secrets.Set
}

// Key names the environment that the version is for.
func (v Version) Key() store.EnvironmentKey {
	return store.EnvironmentKey{AppID: v.Deploy.AppID, Preview: v.Deploy.Preview}
}

// Config is the config that the version was built with.
func (v Version) Config() appconfig.Config { return v.Deploy.Build.V.Config }

// Release is the version's code, and how to run it.
func (v Version) Release() runner.Release { return v.Deploy.Build.V.Release }

// Provider gives a version's processes something that the platform supplies, such as a database,
// by adding variables, volumes or services to their spec.
type Provider func(ctx context.Context, version Version, spec *runner.Spec) error

// Provide adds a provider. Call it before Load.
func (s *Sites) Provide(provider Provider) { s.providers = append(s.providers, provider) }

// Spec describes the process that serves a version. With another command, it runs that with the app's own rights.
func (s *Sites) Spec(ctx context.Context, version Version) (runner.Spec, error) {
	site := s.Find(version.Deploy.AppID, version.Deploy.Preview)
	if site == nil {
		return runner.Spec{}, ErrNotDeployed
	}
	release, config := version.Release(), version.Config()
	spec := runner.Spec{
		Owner: version.Deploy.AppID, Command: release.Start,
		Code: release.Layers, Scratch: release.Scratch, Tools: release.Tools,
		Limits: runner.Limits{MemoryMB: config.MemoryMB},
		Env:    slices.Clone(release.Env),
	}
	spec.Env = append(spec.Env, runner.Variables(config.Env)...)
	spec.Env = slices.Concat(spec.Env, version.Secrets.Env(), site.Route().Env())
	for _, provide := range s.providers {
		if err := provide(ctx, version, &spec); err != nil {
			return runner.Spec{}, err
		}
	}
	return spec, nil
}

// Target is live or preview: the value of GHOSTY_ENV, and which secrets the site gets.
func (r *Route) Target() string {
	if r.Preview != "" {
		return api.TargetPreview
	}
	return api.TargetLive
}

// Env holds the variables that tell an app, or its build, where it is.
func (r *Route) Env() []string {
	return []string{"GHOSTY_APP=" + r.App, "GHOSTY_URL=" + r.URL, "GHOSTY_ENV=" + r.Target()}
}
