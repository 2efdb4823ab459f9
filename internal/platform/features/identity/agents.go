package identity

import (
	"context"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// IssueAgentToken saves one of a hosted agent's two credentials, which act for its owner: an app token for its box,
// or an editor token. It returns the credential as saved, and its token.
func (s *Service) IssueAgentToken(ctx context.Context, q *store.Queries, agent store.Agent, kind store.CredentialKind) (store.Credential, string, error) {
	credential := store.Credential{Kind: kind, PersonID: agent.OwnerID, WorkspaceID: agent.WorkspaceID}
	var life time.Duration
	if kind == store.EditorToken {
		credential.Name, life = "Editor token for the agent "+agent.Name, deviceLife
	} else {
		credential.Name, life = "Hosted agent "+agent.Name, appTokenLife
		credential.AppID, credential.Assistant = agent.AppID, credential.Name
	}
	token, _, err := issue(ctx, q, credential, life)
	if err != nil {
		return store.Credential{}, "", err
	}
	live, err := q.LiveCredentialByToken(ctx, digest(token))
	return live.Credential, token, err
}

// AuthenticateEditor turns a device's token or an editor token into a caller. Nothing else takes the latter.
func (s *Service) AuthenticateEditor(ctx context.Context, token string) (ops.Caller, error) {
	return s.authenticate(ctx, token, store.DeviceToken, store.EditorToken)
}
