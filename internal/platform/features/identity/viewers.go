package identity

import (
	"context"
	"fmt"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/access"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func (s *Service) listViewers(ctx context.Context, call *ops.Call, _ api.AppRef) (api.ViewerList, error) {
	emails, err := s.db.InvitedEmails(ctx, call.App.ID)
	if err != nil {
		return api.ViewerList{}, fmt.Errorf("list viewers: %w", err)
	}
	accepted, err := s.db.Viewers(ctx, call.App.ID)
	pending := slices.DeleteFunc(slices.Clone(emails), func(email string) bool { return slices.Contains(accepted, email) })
	return api.ViewerList{Viewers: emails, Pending: pending}, err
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
	list, err := s.listViewers(ctx, call, in.AppRef)
	if err == nil {
		list.Note, err = s.remainingAccess(ctx, call, email)
	}
	return list, err
}

// remainingAccess says how someone who is not a viewer can open the call's app all the same, if they can.
func (s *Service) remainingAccess(ctx context.Context, call *ops.Call, email string) (string, error) {
	if access.ExposureOf(call.App, call.Workspace.PublicPolicy).Access == appconfig.AccessPublic {
		return "They can still open the app: it is public.", nil
	}
	person, _, err := lookUp(ctx, &s.db.Queries, email)
	if err != nil {
		return "", err
	}
	_, allowed, err := access.Visitor(ctx, s.db, call.App.ID, person.ID)
	if !allowed {
		return "", err
	}
	return "They can still open the app, as a member of the workspace or because they work on it.", nil
}

func (s *Service) listSharedApps(ctx context.Context, call *ops.Call, _ api.None) (list api.SharedAppList, err error) {
	apps, err := s.db.SharedApps(ctx, call.Person.Email)
	for _, app := range apps {
		list.Apps = append(list.Apps, api.SharedApp{Name: app.Name, Workspace: app.Workspace, URL: s.names.App(app.Workspace, app.Name, "")})
	}
	return list, err
}
