package workflow

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/templates"
)

// UpdateGuide brings the folder's guide up to the version of the app's server.
func (e Env) UpdateGuide(ctx context.Context) (templates.GuideUpdate, error) {
	t, err := e.FolderTarget(ctx)
	if err != nil {
		return templates.GuideUpdate{}, err
	}
	guide, err := On(ctx, t, api.GetGuide, api.None{})
	if err != nil {
		return templates.GuideUpdate{}, err
	}
	state, err := t.Folder.StateDir()
	if err != nil {
		return templates.GuideUpdate{}, err
	}
	return templates.UpdateGuide(t.Folder.Dir, guide.Text, state)
}
