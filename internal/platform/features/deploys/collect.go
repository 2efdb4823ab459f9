package deploys

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	// keptReleases is how many versions a rollback can reach, and keptLogs how many deploys keep their log.
	keptReleases = 10
	keptLogs     = 200
	// collectDelay keeps the clearing up out of the way of someone who deploys again at once.
	collectDelay = 3 * time.Second
)

// scheduleCollect clears up after an app's deploys, once for all that end in the next few seconds.
func (s *Service) scheduleCollect(appID string) {
	state := s.state(appID)
	s.mu.Lock()
	defer s.mu.Unlock()
	if state.collecting || s.ctx.Err() != nil {
		return
	}
	state.collecting = true
	s.workers.Go(func() {
		select {
		case <-time.After(collectDelay):
		case <-s.ctx.Done():
			return
		}
		s.mu.Lock()
		state.collecting = false
		s.mu.Unlock()
		// A deploy that holds the lock will ask again when it ends.
		if !state.layers.TryLock() {
			return
		}
		defer state.layers.Unlock()
		if err := errors.Join(s.collectLayers(s.ctx, appID), s.collectLogs(s.ctx, appID)); err != nil && s.ctx.Err() == nil {
			slog.Error("collect old releases", "app", appID, "error", err)
		}
	})
}

// collectLayers removes the layers that nothing serves, nothing can roll back to, and the next build cannot use.
func (s *Service) collectLayers(ctx context.Context, appID string) error {
	// In this order, a layer that another server's deploy has made is either not listed, or its deploy is seen.
	layers, err := s.Layers.ListLayers(ctx, appID)
	if err != nil {
		return fmt.Errorf("list layers: %w", err)
	}
	busy, err := s.DB.BusyEnvironments(ctx)
	if err != nil || slices.ContainsFunc(busy, func(key store.EnvironmentKey) bool { return key.AppID == appID }) {
		return err
	}
	deploys, err := s.DB.ReleasesToKeep(ctx, appID, keptReleases)
	if err != nil {
		return fmt.Errorf("list releases: %w", err)
	}
	recent, err := s.DB.RecentBuilds(ctx, appID, 1)
	if err != nil {
		return fmt.Errorf("find latest build: %w", err)
	}
	keep := slices.Concat(s.Sites.LayersInUse(appID), layersToKeep(deploys, recent))
	// A build that broke off may have installed dependencies that no release names, and its fix will want them.
	onlySource := len(recent) > 0 && len(recent[0].Build.V.Release.Layers) == 0

	return s.removeListed(ctx, appID, layers, func(layer string) bool {
		return !slices.Contains(keep, layer) && (!onlySource || strings.HasPrefix(layer, sourcePrefix))
	})
}

// ToolsInUse lists the toolchains of every release that serves, or is among those kept for a rollback.
func (s *Service) ToolsInUse(ctx context.Context) (tools []runner.Tool, err error) {
	sites, err := s.DB.Sites(ctx, "")
	if err != nil {
		return nil, fmt.Errorf("list sites: %w", err)
	}
	for _, site := range sites {
		deploys, err := s.DB.ReleasesToKeep(ctx, site.ID, keptReleases)
		if err != nil {
			return nil, fmt.Errorf("list releases: %w", err)
		}
		for _, deploy := range deploys {
			tools = append(tools, deploy.Build.V.Release.Tools...)
		}
	}
	return tools, nil
}

func (s *Service) removeLayers(ctx context.Context, appID string, unwanted func(layer string) bool) error {
	layers, err := s.Layers.ListLayers(ctx, appID)
	return errors.Join(err, s.removeListed(ctx, appID, layers, unwanted))
}

func (s *Service) removeListed(ctx context.Context, appID string, layers []string, unwanted func(layer string) bool) (err error) {
	for _, layer := range layers {
		if unwanted(layer) {
			err = errors.Join(err, s.Layers.RemoveLayer(ctx, appID, layer))
		}
	}
	return err
}

func (s *Service) collectLogs(ctx context.Context, appID string) error {
	expired, err := s.DB.ExpireDeployLogs(ctx, appID, keptLogs)
	for _, id := range expired {
		err = errors.Join(err, s.Logs.Remove(logs.Deploy(appID, id)))
	}
	return err
}
