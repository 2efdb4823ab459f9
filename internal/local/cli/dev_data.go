package cli

import (
	"context"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/local/dev"
	"github.com/ghosty/ghosty/internal/local/devdata"
	"github.com/ghosty/ghosty/internal/local/folder"
	"github.com/ghosty/ghosty/internal/local/workflow"
)

// provisionForDev makes the app that a PostgreSQL dev database belongs to. That writes to the config,
// which would restart a dev run that had begun.
func provisionForDev(ctx context.Context, env workflow.Env, app folder.Folder) error {
	config, err := app.Config()
	if err == nil && config.Database == appconfig.Postgres && config.Workspace == "" {
		_, err = env.Provision(ctx)
	}
	return err
}

// devDatabase gives `ghosty dev` the builder's own database, migrated and seeded.
func devDatabase(env workflow.Env) dev.Service {
	return func(ctx context.Context, app dev.App) ([]string, error) {
		if app.Config.Database == "" {
			return nil, nil
		}
		data, err := env.DevData(ctx, false)
		if err == nil && data.OwnTool {
			err = app.Run(ctx, "migration", app.Plan.Migrate, data.Env())
		}
		if err == nil {
			_, err = data.Update(ctx)
		}
		return data.Env(), err
	}
}

// devFiles gives `ghosty dev` a folder in place of file storage.
func devFiles(_ context.Context, app dev.App) ([]string, error) {
	if !app.Config.FileStorage {
		return nil, nil
	}
	dir, err := devdata.Files(app.Folder)
	return []string{"GHOSTY_FILES_DIR=" + dir}, err
}
