package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/tick"
)

// startJobs begins the work that the server does by itself, until it stops.
func (s *Server) startJobs() {
	s.repeat(15*time.Second, s.notices(store.TopicDeploy, serverLost), "resume deploys", s.deploys.Resume)
	// Within the 10 seconds that the store keeps an idle connection: opening one costs ten times either job.
	s.every(9*time.Second, "end lost commands", s.commands.EndLost)
	s.every(9*time.Second, "resume agents", s.agents.Resume)
	policy := diskspace.Policy{Allowance: s.quotas.Allowance, NearlyUsed: s.quotas.NearlyUsed, MakeRoom: s.data.FreeSpace}
	s.jobs.Go(func() { s.runner.Run(s.stopping, policy) })

	// The requests that waited out a restart go first.
	s.jobs.Go(func() {
		select {
		case <-s.stopping.Done():
		case <-time.After(250 * time.Millisecond):
			s.startUpkeep()
		}
	})
}

func (s *Server) startUpkeep() {
	s.every(3*time.Minute, "check new domains", s.domains.CheckRecent)
	s.every(time.Hour, "check domains", s.domains.CheckAll)
	s.every(time.Second, "store the use of integrations", s.connections.StoreUse)
	s.every(time.Hour, "expire the use of integrations", s.connections.ExpireUse)
	s.every(time.Hour, "expire traffic", s.traffic.Expire)
	s.every(30*time.Second, "deliver notifications", s.notifications.Deliver)
	s.every(time.Hour, "expire notifications", s.notifications.Expire)
	s.every(time.Hour, "expire previews", s.deploys.ExpirePreviews)
	s.every(time.Second, "keep history", s.onOneServer("keep history", func(ctx context.Context) { s.data.KeepHistory(ctx, s.config.HistoryInterval) }))
	s.every(time.Hour, "expire history", s.data.ExpireHistory)
	s.every(time.Hour, "clear away unused data", s.data.Sweep)
	s.every(time.Hour, "move databases out of the shared PostgreSQL cluster", s.data.LeaveSharedCluster)
	s.every(time.Hour, "purge deleted apps", s.apps.Purge)
	s.every(time.Hour, "clear away unused images", s.collectImages)
	s.every(time.Hour, "prune repositories", s.deploys.PruneCode)
	s.every(time.Hour, "prune the audit log", s.pruneAudit)
	s.every(time.Minute, "measure the disk", s.alertIfDiskLow)
	s.every(2*time.Second, "return free memory", returnMemory())
	s.every(time.Minute, "keep room for the store", s.keepRoom)
	s.every(30*time.Second, "rebuild apps whose toolchain has changed", s.deploys.RebuildOutdated)
	s.every(24*time.Hour, "update and clear away downloaded toolchains", s.updateToolchains)
}

func (s *Server) pruneAudit(ctx context.Context) error {
	if s.config.AuditDays == 0 {
		return nil
	}
	return s.db.PruneAudit(ctx, store.Now().Add(-24*time.Hour*time.Duration(s.config.AuditDays)))
}

// keepRoom takes none from a disk that is down to its reserve.
func (s *Server) keepRoom(ctx context.Context) error {
	if diskspace.Guard(s.folder).Check() != nil {
		return nil
	}
	return s.db.KeepRoom(ctx)
}

func (s *Server) updateToolchains(ctx context.Context) error {
	needed, err := s.deploys.ToolsInUse(ctx)
	if err != nil {
		return err
	}
	return s.tools.Update(ctx, needed)
}

// serverLost matches the notice with no key, by which the store tells that another server may have ended.
func serverLost(key string) bool { return key == "" }

// notices prompts a job at each of a topic's notices whose key matches.
func (s *Server) notices(topic store.Topic, matches func(key string) bool) <-chan struct{} {
	prompt := make(chan struct{}, 1)
	s.db.Subscribe(topic, func(key string) {
		if !matches(key) {
			return
		}
		select {
		case prompt <- struct{}{}:
		default:
		}
	})
	return prompt
}

// onOneServer returns a job that runs only while no other server runs it.
func (s *Server) onOneServer(name string, job func(context.Context)) func(context.Context) error {
	return func(ctx context.Context) error {
		held, unlock, err := s.locks.Lock(ctx, name)
		if err == nil {
			defer unlock()
			job(held)
		}
		return err
	}
}

// every runs a job at once, and then again after each interval, until the server stops.
func (s *Server) every(interval time.Duration, name string, job func(context.Context) error) {
	s.repeat(interval, nil, name, job)
}

// repeat is every for a job that also runs when it is prompted.
func (s *Server) repeat(interval time.Duration, prompt <-chan struct{}, name string, job func(context.Context) error) {
	s.jobs.Go(func() {
		for {
			if err := job(s.stopping); err != nil && s.stopping.Err() == nil {
				slog.Error(name, "error", err)
			}
			select {
			case <-s.stopping.Done():
				return
			case <-prompt:
			case <-tick.After(interval):
			}
		}
	})
}
