package deploys

import (
	"context"
	"fmt"
	"slices"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// CollectImages removes the shared layers that no app serves, can roll back to, or used in its last build.
// It is given the owners of layers, since deleted apps keep a release too.
func (s *Service) CollectImages(ctx context.Context, owners func(context.Context) ([]string, error)) error {
	return s.Builder.RemoveSharedLayers(ctx, s.Layers, func(ctx context.Context) (keep []string, known bool, err error) {
		// A deploy whose build has just ended may not have stored its release yet.
		if busy, err := s.DB.BusyEnvironments(ctx); err != nil || len(busy) > 0 {
			return nil, false, err
		}
		apps, err := owners(ctx)
		if err != nil {
			return nil, false, fmt.Errorf("list apps: %w", err)
		}
		for _, appID := range apps {
			deploys, err := s.DB.ReleasesToKeep(ctx, appID, keptReleases)
			if err != nil {
				return nil, false, fmt.Errorf("list releases: %w", err)
			}
			recent, err := s.DB.RecentBuilds(ctx, appID, 1)
			if err != nil {
				return nil, false, fmt.Errorf("find latest build: %w", err)
			}
			keep = slices.Concat(keep, s.Sites.LayersInUse(appID), layersToKeep(deploys, recent))
		}
		return keep, true, nil
	})
}

// layersToKeep lists those of some releases, and what the latest builds left for the next.
func layersToKeep(releases, latest []store.Deploy) (keep []string) {
	for _, deploy := range slices.Concat(releases, latest) {
		keep = slices.Concat(keep, deploy.Build.V.Release.AllLayers(), layerNames(deploy.Build.V.Source))
	}
	for _, deploy := range latest {
		keep = append(keep, deploy.Build.V.Release.Cache...)
	}
	return keep
}
