package agents

import (
	"context"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// signBoxIn gives an agent a new app token in place of its last. Only its owner's own request leads here,
// so a token that was revoked stays so however often the box wakes.
func (s *Service) signBoxIn(ctx context.Context, q *store.Queries, agent *store.Agent) error {
	if agent.AppID == "" {
		return nil
	}
	if err := revoke(ctx, q, agent, agent.BoxCredentialID); err != nil {
		return err
	}
	credential, token, err := s.Credentials.IssueAgentToken(ctx, q, *agent, store.AppToken)
	if err != nil {
		return fmt.Errorf("sign box in: %w", err)
	}
	agent.BoxCredentialID, agent.SealedBoxToken = credential.ID, s.Vault.Seal([]byte(token), tokenBinding(agent.ID))
	return nil
}

func tokenBinding(agentID string) string { return "agent-token/" + agentID }

// revoke ends one of an agent's credentials, if it has that one.
func revoke(ctx context.Context, q *store.Queries, agent *store.Agent, credentialID string) error {
	if err := q.RevokeCredential(ctx, agent.OwnerID, credentialID); err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("revoke token: %w", err)
	}
	return nil
}

func (s *Service) createToken(ctx context.Context, call *ops.Call, in api.AgentRef) (made api.AgentToken, err error) {
	err = s.endEditorToken(ctx, call, in, func(q *store.Queries, agent *store.Agent) error {
		credential, token, err := s.Credentials.IssueAgentToken(ctx, q, *agent, store.EditorToken)
		agent.EditorCredentialID, made = credential.ID, api.AgentToken{Token: token, ExpiresAt: credential.ExpiresAt.Time()}
		return err
	})
	return made, err
}

func (s *Service) revokeToken(ctx context.Context, call *ops.Call, in api.AgentRef) (api.None, error) {
	return api.None{}, s.endEditorToken(ctx, call, in, func(*store.Queries, *store.Agent) error { return nil })
}

// endEditorToken revokes an agent's editor token and runs then, in one transaction, and cuts off whoever was using it.
func (s *Service) endEditorToken(ctx context.Context, call *ops.Call, in api.AgentRef, then func(*store.Queries, *store.Agent) error) error {
	agent, err := s.findOwn(ctx, call.Caller, in.Name)
	if err != nil {
		return err
	}
	defer s.DB.Notify(store.TopicAccess, "")
	_, err = s.change(ctx, agent.ID, func(q *store.Queries, agent *store.Agent) error {
		if err := revoke(ctx, q, agent, agent.EditorCredentialID); err != nil {
			return err
		}
		return then(q, agent)
	})
	return err
}
