package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// startChores begins the work that the server does by itself, until it stops.
func (s *Server) startChores() {
	s.chores.Go(func() { paceCollector(s.stopping) })
	s.repeat(15*time.Second, s.serverLost(), "resume deploys", s.deploys.Resume)
	s.every(15*time.Second, "resume agents", s.agents.Resume)
	s.every(3*time.Minute, "check new domains", s.domains.CheckRecent)
	s.every(time.Hour, "check domains", s.domains.CheckAll)
	s.every(time.Hour, "expire traffic", s.traffic.Expire)
	s.every(30*time.Second, "deliver notifications", s.notifications.Deliver)
	s.every(time.Hour, "expire notifications", s.notifications.Expire)
	s.every(time.Hour, "expire previews", s.deploys.ExpirePreviews)
	s.every(15*time.Minute, "take daily snapshots", s.data.TakeDailySnapshots)
	s.every(time.Hour, "clear away unused data", s.data.Sweep)
	s.every(time.Hour, "purge deleted apps", s.apps.Purge)
	s.every(24*time.Hour, "update and clear away downloaded Nodes", s.tendToolchains)
	s.every(time.Minute, "measure the disk", s.alertIfDiskLow)
	s.chores.Go(func() { s.diskWatcher.Run(s.stopping) })
}

func (s *Server) tendToolchains(ctx context.Context) error {
	needed, err := s.deploys.ToolsInUse(ctx)
	if err != nil {
		return err
	}
	return s.tools.Tend(ctx, needed)
}

// serverLost prompts a chore when another server may have ended, which the store tells by a notice with no key.
func (s *Server) serverLost() <-chan struct{} {
	prompt := make(chan struct{}, 1)
	s.db.Subscribe(store.TopicDeploy, func(key string) {
		if key != "" {
			return
		}
		select {
		case prompt <- struct{}{}:
		default:
		}
	})
	return prompt
}

// every runs a chore at once, and then again after each interval, until the server stops.
func (s *Server) every(interval time.Duration, name string, chore func(context.Context) error) {
	s.repeat(interval, nil, name, chore)
}

// repeat is every for a chore that also runs when it is prompted.
func (s *Server) repeat(interval time.Duration, prompt <-chan struct{}, name string, chore func(context.Context) error) {
	s.chores.Go(func() {
		for {
			if err := chore(s.stopping); err != nil && s.stopping.Err() == nil {
				slog.Error(name, "error", err)
			}
			select {
			case <-s.stopping.Done():
				return
			case <-prompt:
			case <-time.After(interval):
			}
		}
	})
}
