package cli

import (
	"context"

	"github.com/ghosty/ghosty/internal/local/dev"
	"github.com/ghosty/ghosty/internal/local/devdata"
	"github.com/ghosty/ghosty/internal/local/workflow"
)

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
