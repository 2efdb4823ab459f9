// Package starters makes an app from a template and deploys it, for someone who has no folder to do that in.
package starters

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/repos"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/templates"
)

// Apps makes apps.
type Apps interface {
	Create(ctx context.Context, call *ops.Call, in api.CreateAppInput) (api.AppState, error)
	Provision(ctx context.Context, call *ops.Call, config appconfig.Config) (api.AppState, error)
}

// Deploys ships code.
type Deploys interface {
	Ship(ctx context.Context, call *ops.Call, in api.DeployInput) (api.Shipped, error)
}

type service struct {
	apps    Apps
	deploys Deploys
}

// Bind gives the operation its handler.
func Bind(r *ops.Registry, apps Apps, deploys Deploys) {
	ops.Bind(r, api.StartApp, service{apps, deploys}.start)
}

func (s service) start(ctx context.Context, call *ops.Call, in api.StartAppInput) (deploy api.Deploy, err error) {
	files, err := templates.FS(in.Template, in.Name)
	if err != nil {
		return deploy, err
	}
	// A caller who leaves must not leave an empty app behind, holding the name.
	ctx = context.WithoutCancel(ctx)
	if _, err := s.apps.Create(ctx, call, in.CreateAppInput); err != nil {
		return deploy, err
	}
	config, err := appconfig.ReadFor(files, call.App.Name, call.Workspace.Name)
	if err != nil {
		return deploy, fmt.Errorf("read template's config: %w", err)
	}
	if _, err := s.apps.Provision(ctx, call, config); err != nil {
		return deploy, err
	}
	code := api.DeployInput{Message: fmt.Sprintf("Start from the %s template", cmp.Or(in.Template, templates.Default))}
	if code.Tree, code.Content, err = repos.Pack(files); err != nil {
		return deploy, err
	}
	shipped, err := s.deploys.Ship(ctx, call, code)
	return shipped.Deploy, err
}
