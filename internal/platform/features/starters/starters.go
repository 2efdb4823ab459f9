// Package starters makes an app from a template and deploys it, for someone who has no folder to do that in.
package starters

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/apps"
	"github.com/ghosty/ghosty/internal/platform/features/deploys"
	"github.com/ghosty/ghosty/internal/platform/infra/repos"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/templates"
)

type service struct {
	apps    *apps.Service
	deploys *deploys.Service
}

// Bind gives the operation its handler.
func Bind(r *ops.Registry, apps *apps.Service, deploys *deploys.Service) {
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
	config, err := apps.ReadConfig(files, call.App, call.Workspace.Name)
	if err != nil {
		return deploy, fmt.Errorf("read template's config: %w", err)
	}
	if _, err := s.apps.Provision(ctx, call, config); err != nil {
		return deploy, err
	}
	_, err = s.deploys.Repos.SaveFiles(ctx, call.App.ID, files, repos.Change{
		AuthorName: call.Person.Name, AuthorEmail: call.Person.Email,
		Message: fmt.Sprintf("Start from the %s template", cmp.Or(in.Template, templates.Default)),
		Accept: func(commit repos.Commit) (err error) {
			deploy, err = s.deploys.DeployCommit(ctx, call, commit.ID)
			return err
		},
	})
	return deploy, err
}
