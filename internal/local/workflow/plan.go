package workflow

import (
	"context"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/local/codesync"
)

// Plan tells how the platform would build a folder, from only the files that a deploy would send.
func Plan(ctx context.Context, dir string, config appconfig.Config) (*buildplan.Plan, error) {
	files, err := codesync.Shipped(ctx, dir)
	if err != nil {
		return nil, err
	}
	return buildplan.Detect(files, config)
}
