package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// maxAgents is how many agents one person may have in a workspace.
const maxAgents = 20

func (s *Service) create(ctx context.Context, call *ops.Call, in api.CreateAgentInput) (api.StartedAgent, error) {
	if err := appconfig.CheckName(in.Name); err != nil {
		return api.StartedAgent{}, appconfig.Explain(api.CodeInvalidInput, err)
	}
	if err := checkRecipe(in.Recipe); err != nil {
		return api.StartedAgent{}, err
	}
	agent := store.Agent{
		ID: store.NewID("agent"), WorkspaceID: call.Workspace.ID, Name: in.Name, OwnerID: call.Person.ID,
		Recipe: store.AsJSON(in.Recipe), Stage: store.AgentPreparing, CreatedAt: store.Now(),
	}
	if in.App != "" || in.AppID != "" {
		repository, err := s.repository(ctx, call.Caller, api.AppRef{App: in.App, AppID: in.AppID})
		if err != nil {
			return api.StartedAgent{}, err
		}
		if repository.Head == "" {
			return api.StartedAgent{}, api.Errorf(api.CodeNotDeployed, "The app %s has no code yet for an agent to work on.", repository.App).
				Then("Run `ghosty deploy` in its folder first.")
		}
		agent.AppID, call.App.Name = repository.AppID, repository.App
	}

	err := s.DB.Tx(ctx, func(q *store.Queries) error { return s.insert(ctx, q, agent) })
	if err == nil {
		agent, err = s.DB.Agent(ctx, agent.ID)
	}
	if err != nil {
		return api.StartedAgent{}, err
	}
	s.startPreparing(agent)
	described, err := s.describe(ctx, agent)
	return api.StartedAgent{Agent: described, Cursor: logs.Start}, err
}

func (s *Service) insert(ctx context.Context, q *store.Queries, agent store.Agent) error {
	owned, err := q.Agents(ctx, agent.WorkspaceID, agent.OwnerID)
	if err != nil {
		return fmt.Errorf("list agents: %w", err)
	}
	if len(owned) >= maxAgents {
		return api.Errorf(api.CodeAllowanceUsed, "One person can have at most %d agents in a workspace.", maxAgents).
			Then("Delete one that you no longer use. `ghosty agent list` shows them.")
	}
	if err := s.signBoxIn(ctx, q, &agent); err != nil {
		return err
	}
	if err = q.CreateAgent(ctx, agent); errors.Is(err, store.ErrExists) {
		return api.Errorf(api.CodeNameTaken, "This workspace already has an agent named %s.", agent.Name).
			Then("Choose another name. If it is yours, `ghosty agent update %s` changes it.", agent.Name)
	}
	return err
}

// repository checks that the caller may work on an app that has not been deleted.
func (s *Service) repository(ctx context.Context, caller ops.Caller, app api.AppRef) (api.Repository, error) {
	repository, err := ops.Invoke(ctx, s.Registry, caller, api.GetRepository, app)
	if err == nil && repository.Deleted {
		err = api.Errorf(api.CodeAppNotFound, "The app %s was deleted.", repository.App).Then("Make an agent for another app. `ghosty apps` lists them.")
	}
	return repository, err
}

// mayWork checks that an agent's owner still belongs to its workspace, and may work on its app.
func (s *Service) mayWork(ctx context.Context, caller ops.Caller, agent store.Agent) error {
	if agent.AppID != "" {
		_, err := s.repository(ctx, caller, api.AppRef{AppID: agent.AppID})
		return err
	}
	_, err := s.DB.Membership(ctx, agent.WorkspaceID, caller.Person.ID)
	if errors.Is(err, store.ErrNotFound) {
		return ops.NotAMember()
	}
	return err
}

func (s *Service) update(ctx context.Context, call *ops.Call, in api.UpdateAgentInput) (api.StartedAgent, error) {
	agent, err := s.findOwn(ctx, call.Caller, in.Name)
	if err == nil {
		err = s.mayWork(ctx, call.Caller, agent)
	}
	if err != nil {
		return api.StartedAgent{}, err
	}
	logSoFar, err := s.Logs.Read(ctx, logStream(agent.ID), logs.Query{})
	if err != nil {
		return api.StartedAgent{}, err
	}

	ctx = context.WithoutCancel(ctx)
	agent, err = s.change(ctx, agent.ID, func(q *store.Queries, agent *store.Agent) error {
		recipe := *cmp.Or(in.Recipe, &agent.Recipe.V)
		recipe.Command, recipe.Install = cmp.Or(in.Command, recipe.Command), cmp.Or(in.Install, recipe.Install)
		if err := checkRecipe(recipe); err != nil {
			return err
		}
		agent.Recipe, agent.Stage, agent.Problem = store.AsJSON(recipe), store.AgentPreparing, ""
		agent.Revision++
		return s.signBoxIn(ctx, q, agent)
	})
	if err != nil {
		return api.StartedAgent{}, err
	}
	s.announceChange(agent.ID)
	s.startPreparing(agent)
	described, err := s.describe(ctx, agent)
	return api.StartedAgent{Agent: described, Cursor: logSoFar.NextCursor}, err
}

// announceChange has every server stop what runs for an agent's earlier revisions, and drop its revoked tokens.
func (s *Service) announceChange(agentID string) {
	s.DB.Notify(store.TopicAgent, agentID)
	s.DB.Notify(store.TopicAccess, "")
}

// Resume takes up the set-ups and deletions that no server is working on, and stops whatever here holds one up.
// Run it at the start, and then every few seconds.
func (s *Service) Resume(ctx context.Context) error {
	unfinished, err := s.DB.UnfinishedAgents(ctx)
	for _, agent := range unfinished {
		s.stopIfChanged(agent.ID)
		switch busy, _, lookErr := s.Locks.Holders(maintenanceLock(agent.ID)); {
		case busy > 0 || lookErr != nil:
			err = errors.Join(err, lookErr)
		case agent.Stage == store.AgentDeleting:
			err = errors.Join(err, s.remove(ctx, agent.ID))
		default:
			s.startPreparing(agent)
		}
	}
	return err
}
