package agents

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// stopLimit is how long a deletion waits for the agent's processes, before it leaves the rest to Resume.
const stopLimit = time.Minute

func (s *Service) delete(ctx context.Context, call *ops.Call, in api.DeleteAgentInput) (api.AgentRef, error) {
	agent, err := s.find(ctx, call.Workspace.ID, in.Name)
	if err != nil {
		return api.AgentRef{}, err
	}
	if agent.OwnerID != call.Person.ID && !call.Role.IsAdmin() {
		return api.AgentRef{}, noSuchAgent()
	}
	return api.AgentRef{Name: agent.Name}, s.remove(context.WithoutCancel(ctx), agent.ID)
}

// remove is safe to repeat, also on two servers at once.
func (s *Service) remove(ctx context.Context, id string) error {
	_, err := s.change(ctx, id, func(q *store.Queries, agent *store.Agent) error {
		agent.Stage = store.AgentDeleting
		agent.Revision++
		return errors.Join(revoke(ctx, q, agent, agent.BoxCredentialID), revoke(ctx, q, agent, agent.EditorCredentialID))
	})
	if err != nil && api.CodeOf(err) != api.CodeNotFound {
		return fmt.Errorf("delete agent: %w", err)
	}
	s.announceChange(id)

	if err = s.eraseOnceStopped(ctx, id); errors.Is(err, context.DeadlineExceeded) {
		return api.Errorf(api.CodeBusy, "The agent is signed out, but one of its processes has not stopped yet.").
			Then("Its deletion goes on by itself. `ghosty agent list` shows it until then.")
	}
	return err
}

func (s *Service) eraseOnceStopped(ctx context.Context, id string) error {
	waiting, cancel := context.WithTimeout(ctx, stopLimit)
	defer cancel()
	waiting, release, err := s.Locks.Lock(waiting, maintenanceLock(id))
	if err != nil {
		return err
	}
	defer release()
	if err := s.awaitNoEditors(waiting, id); err != nil {
		return err
	}
	if err := errors.Join(s.Runner.RemoveOwner(ctx, id), s.Logs.RemoveApp(id)); err != nil {
		return fmt.Errorf("delete agent's files: %w", err)
	}
	return s.DB.Tx(ctx, func(q *store.Queries) error { return q.DeleteAgent(ctx, id) })
}

// SignOutOfApp ends the sign-ins of a deleted app's agents. Their files stay for as long as the app's data does.
func (s *Service) SignOutOfApp(ctx context.Context, app store.App) error {
	agents, err := s.DB.AgentsOfApp(ctx, app.ID)
	for _, agent := range agents {
		err = errors.Join(err, revoke(ctx, &s.DB.Queries, &agent, agent.BoxCredentialID))
	}
	return err
}

// PurgeApp deletes an app's agents.
func (s *Service) PurgeApp(ctx context.Context, app store.App) error {
	agents, err := s.DB.AgentsOfApp(ctx, app.ID)
	for _, agent := range agents {
		err = errors.Join(err, s.remove(ctx, agent.ID))
	}
	return err
}
