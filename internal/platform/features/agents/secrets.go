package agents

import (
	"context"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// maxSecrets keeps an agent's secrets, each as large as can be, inside what a process's environment can hold.
const maxSecrets = 20

// setSecret's errors quote nothing, since a value may have been put in the wrong field.
func (s *Service) setSecret(ctx context.Context, call *ops.Call, in api.SetAgentSecretInput) (api.Agent, error) {
	agent, err := s.findOwn(ctx, call.Caller, in.Name)
	switch {
	case err != nil:
		return api.Agent{}, err
	case appconfig.CheckVariable(in.Secret) != nil, in.Secret == in.Value:
		return api.Agent{}, api.Errorf(api.CodeInvalidInput, "That cannot be a secret's name.").
			Then("Use the variable that the agent reads, such as ANTHROPIC_API_KEY. PORT, PATH, HOME, TMPDIR and GHOSTY_… are the platform's own.")
	case len(in.Value) > api.MaxSecret:
		return api.Agent{}, api.Errorf(api.CodeTooLarge, "The value is larger than the limit of %d KB, so it was not stored.", api.MaxSecret>>10).
			Then("Check that it is only the key.")
	}
	secret := store.AgentSecret{AgentID: agent.ID, Name: in.Secret}
	secret.Sealed = s.Vault.Seal([]byte(in.Value), secretBinding(secret))
	agent, err = s.change(ctx, agent.ID, func(q *store.Queries, _ *store.Agent) error {
		if err := q.PutAgentSecret(ctx, secret); err != nil {
			return fmt.Errorf("store secret: %w", err)
		}
		all, err := q.AgentSecrets(ctx, secret.AgentID)
		if len(all) > maxSecrets {
			return api.Errorf(api.CodeTooLarge, "An agent can have at most %d secrets.", maxSecrets).Then("Remove one that it no longer uses.")
		}
		return err
	})
	if err != nil {
		return api.Agent{}, err
	}
	return s.describe(ctx, agent)
}

func (s *Service) removeSecret(ctx context.Context, call *ops.Call, in api.AgentSecretRef) (api.Agent, error) {
	agent, err := s.findOwn(ctx, call.Caller, in.Name)
	if err == nil {
		err = s.DB.DeleteAgentSecret(ctx, agent.ID, in.Secret)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.CodeNotFound, "The agent has no secret of that name.").Then("`ghosty agent secrets list %s` shows its secrets.", agent.Name)
	}
	if err != nil {
		return api.Agent{}, err
	}
	return s.describe(ctx, agent)
}

// openSecrets returns an agent's secrets by name.
func (s *Service) openSecrets(ctx context.Context, agentID string) (map[string]string, error) {
	rows, err := s.DB.AgentSecrets(ctx, agentID)
	if err != nil {
		return nil, fmt.Errorf("list secrets: %w", err)
	}
	secrets := map[string]string{}
	for _, row := range rows {
		value, err := s.Vault.Open(row.Sealed, secretBinding(row))
		if err != nil {
			return nil, fmt.Errorf("open secret %s: %w", row.Name, err)
		}
		secrets[row.Name] = string(value)
	}
	return secrets, nil
}

func secretBinding(row store.AgentSecret) string {
	return "agent-secret/" + row.AgentID + "/" + row.Name
}
