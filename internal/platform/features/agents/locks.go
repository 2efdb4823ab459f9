package agents

import (
	"context"
	"time"
)

// Editors' processes may use an agent's volumes side by side, but never beside maintenance, which is a set-up or a
// deletion. An editor joins editorsLock and then checks in the store that the agent is ready. Maintenance is recorded
// in the store first, takes maintenanceLock, and then waits for the editors. So at least one of the two sees the other.
func editorsLock(agentID string) string     { return "editors of " + agentID }
func maintenanceLock(agentID string) string { return "maintenance of " + agentID }

func (s *Service) awaitNoEditors(ctx context.Context, agentID string) error {
	for {
		if editors, _, err := s.Locks.Holders(editorsLock(agentID)); err != nil || editors == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
