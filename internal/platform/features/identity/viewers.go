package identity

import (
	"context"
	"fmt"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func (s *Service) listViewers(ctx context.Context, call *ops.Call, _ api.AppRef) (api.ViewerList, error) {
	emails, err := s.db.InvitedEmails(ctx, call.App.ID)
	return api.ViewerList{Viewers: emails}, err
}

func (s *Service) inviteViewer(ctx context.Context, call *ops.Call, in api.AppPerson) (api.InvitedViewer, error) {
	email, err := parseEmail(in.Email)
	if err != nil {
		return api.InvitedViewer{}, err
	}
	invitation := linkBy(call, store.InviteLink, email)
	invitation.AppID = call.App.ID
	var link api.OneTimeLink
	err = s.changeAccess(ctx, func(q *store.Queries) (err error) {
		link, err = s.invite(ctx, q, invitation)
		return err
	})
	if link.URL == "" {
		url := s.names.App(call.Workspace.Name, call.App.Name, "")
		return api.InvitedViewer{Email: email, URL: url, Note: "They can open the app now, with the account they have."}, err
	}
	note := fmt.Sprintf("Send this link to them alone. It works once, for %d days, and opens only this app.", inviteLife/day)
	return api.InvitedViewer{Email: email, URL: link.URL, Note: note}, err
}

func (s *Service) removeViewer(ctx context.Context, call *ops.Call, in api.AppPerson) (api.ViewerList, error) {
	email, err := parseEmail(in.Email)
	if err != nil {
		return api.ViewerList{}, err
	}
	err = s.changeAccess(ctx, func(q *store.Queries) error {
		invited, err := q.InvitedEmails(ctx, call.App.ID)
		if err != nil {
			return fmt.Errorf("list viewers: %w", err)
		}
		if !slices.Contains(invited, email) {
			return api.Errorf(api.CodeNotFound, "%s is not invited to %s, so nothing was changed.", email, call.App.Name).
				Then("Check the spelling with `ghosty viewers list`.")
		}
		if err := q.DeleteInvites(ctx, email, call.Workspace.ID, call.App.ID); err != nil {
			return fmt.Errorf("withdraw invitation: %w", err)
		}
		return q.RemoveViewer(ctx, call.App.ID, email)
	})
	if err != nil {
		return api.ViewerList{}, err
	}
	return s.listViewers(ctx, call, in.AppRef)
}

func (s *Service) listSharedApps(ctx context.Context, call *ops.Call, _ api.None) (list api.SharedAppList, err error) {
	apps, err := s.db.SharedApps(ctx, call.Person.Email)
	for _, app := range apps {
		list.Apps = append(list.Apps, api.SharedApp{Name: app.Name, Workspace: app.Workspace, URL: s.names.App(app.Workspace, app.Name, "")})
	}
	return list, err
}
