package identity

import (
	"context"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func (s *Service) listDevices(ctx context.Context, call *ops.Call, _ api.None) (list api.DeviceList, err error) {
	now := store.Now()
	tokens, err := s.db.Tokens(ctx, call.Person.ID, now.Add(-endedKept))
	if err != nil {
		return list, fmt.Errorf("list tokens: %w", err)
	}
	for _, token := range tokens {
		device := api.Device{
			ID: token.ID, Computer: api.Computer(token.Computer), Workspace: token.Workspace, App: token.App, Status: api.DeviceActive,
			FirstSeen: token.CreatedAt.Time(), LastSeen: token.LastSeenAt.Time(), ExpiresAt: token.ExpiresAt.Time(),
		}
		if token.RevokedAt != 0 {
			device.Status = api.DeviceSignedOut
		} else if token.ExpiresAt <= now {
			device.Status = api.DeviceExpired
		}
		if token.Kind == store.AppToken {
			list.AppTokens = append(list.AppTokens, device)
		} else {
			list.Devices = append(list.Devices, device)
		}
	}
	sessions, err := s.db.Sessions(ctx, call.Person.ID)
	for _, session := range sessions {
		list.Browsers = append(list.Browsers, api.Device{
			ID: session.ID, Computer: api.Computer(session.Computer), Status: api.DeviceActive, Current: session.ID == call.CredentialID,
			FirstSeen: session.CreatedAt.Time(), ExpiresAt: session.ExpiresAt.Time(),
		})
	}
	return list, err
}

func (s *Service) revokeDevice(ctx context.Context, call *ops.Call, in api.DeviceRef) (api.None, error) {
	if device, err := s.db.LiveCredential(ctx, in.ID); err == nil && device.Credential.PersonID == call.Person.ID {
		call.Workspace.ID = device.Credential.WorkspaceID // For the audit record, which concerns no other workspace.
		call.Note("name", device.Computer.Name)
	}
	err := s.changeAccess(ctx, func(q *store.Queries) error {
		if err := q.RevokeCredential(ctx, call.Person.ID, in.ID); err != nil || in.ID == call.CredentialID {
			return err
		}
		return q.DenyUncollectedOf(ctx, in.ID)
	})
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.CodeNotFound, "That is not one of your devices or tokens.").Then("Reload the list and try again.")
	}
	return api.None{}, err
}

func (s *Service) revokeAllDevices(ctx context.Context, call *ops.Call, _ api.None) (api.None, error) {
	return api.None{}, s.changeAccess(ctx, func(q *store.Queries) error {
		if err := q.DenyUncollected(ctx, call.Person.ID); err != nil {
			return fmt.Errorf("withdraw approvals: %w", err)
		}
		for _, kind := range []store.CredentialKind{store.DeviceToken, store.ChatToken, store.EditorToken, store.ConsoleSession} {
			if err := q.RevokeCredentials(ctx, call.Person.ID, kind, call.CredentialID); err != nil {
				return fmt.Errorf("revoke tokens: %w", err)
			}
		}
		return nil
	})
}

// createAppToken makes a token that acts as its maker, so it works only while they may work on the app.
func (s *Service) createAppToken(ctx context.Context, call *ops.Call, in api.CreateAppTokenInput) (api.AppToken, error) {
	token, expires, err := issue(ctx, &s.db.Queries, store.Credential{
		Kind: store.AppToken, PersonID: call.Person.ID, WorkspaceID: call.Workspace.ID, AppID: call.App.ID,
		Computer: store.Computer{Name: label(in.Name)},
	}, appTokenLife)
	return api.AppToken{Token: token, ExpiresAt: expires}, err
}
