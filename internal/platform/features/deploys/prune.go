package deploys

import (
	"context"
	"errors"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// keptPreviewCode is how long the code of a preview's deploy can still be read once the preview has gone.
const keptPreviewCode = 30 * 24 * time.Hour

// PruneCode deletes from repositories what neither a branch nor a deploy needs any more.
func (s *Service) PruneCode(ctx context.Context) error {
	if s.Disk.Check() != nil {
		return nil // It writes what it keeps before it deletes anything.
	}
	ctx, cancel := s.Disk.Limit(ctx)
	defer cancel()
	return s.Repos.Prune(ctx, func(ctx context.Context, appID string) ([]string, error) {
		commits, commitsErr := s.DB.CommitsDeployedSince(ctx, appID, store.Now().Add(-keptPreviewCode))
		kept, keptErr := s.DB.ReleasesToKeep(ctx, appID, keptReleases)
		recent, recentErr := s.DB.RecentBuilds(ctx, appID, 1)
		// The next build's source is a diff from the commits of the last one's layers.
		for _, deploy := range append(kept, recent...) {
			for _, layer := range deploy.Build.V.Source {
				commits = append(commits, layer.Commit)
			}
		}
		return commits, errors.Join(commitsErr, keptErr, recentErr)
	})
}
