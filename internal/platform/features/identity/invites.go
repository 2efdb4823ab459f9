package identity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// invite gives what an invitation offers at once, if the address's account can be trusted with it. Then the link is
// the zero value. Otherwise it replaces any earlier link for the same thing.
func (s *Service) invite(ctx context.Context, q *store.Queries, invitation store.Link) (api.OneTimeLink, error) {
	person, account, err := lookUp(ctx, q, invitation.Email)
	if err != nil {
		return api.OneTimeLink{}, err
	}
	if person.DeactivatedAt != 0 {
		return api.OneTimeLink{}, api.Errorf(api.CodeNoAccess, "The account of %s has been deactivated.", person.Email).
			Then("Ask the server's administrator to reactivate it first.")
	}
	member, err := isMember(ctx, q, invitation.WorkspaceID, invitation.Email)
	if err != nil {
		return api.OneTimeLink{}, err
	}
	if member || account.Verified {
		return api.OneTimeLink{}, admit(ctx, q, person, invitation)
	}
	if err := q.DeleteInvites(ctx, invitation.Email, invitation.WorkspaceID, invitation.AppID); err != nil {
		return api.OneTimeLink{}, fmt.Errorf("withdraw earlier invitation: %w", err)
	}
	return s.saveLink(ctx, q, invitation, inviteLife)
}

// admit gives a person what an invitation offers, and spends it. It never changes the role of a member.
func admit(ctx context.Context, q *store.Queries, person store.Person, invitation store.Link) error {
	if err := q.DeleteInvites(ctx, person.Email, invitation.WorkspaceID, invitation.AppID); err != nil {
		return fmt.Errorf("spend invitation: %w", err)
	}
	if invitation.AppID != "" {
		return q.AddViewer(ctx, invitation.AppID, person.Email)
	}
	if member, err := isMember(ctx, q, invitation.WorkspaceID, person.Email); err != nil || member {
		return err
	}
	return q.SetMember(ctx, invitation.WorkspaceID, person.ID, invitation.Role)
}

// acceptOpenInvites admits a person to all they are invited to in one workspace, or anywhere if workspaceID is empty.
func acceptOpenInvites(ctx context.Context, q *store.Queries, person store.Person, workspaceID string) error {
	invitations, err := q.InvitesTo(ctx, person.Email)
	if err != nil {
		return fmt.Errorf("list invitations: %w", err)
	}
	for _, invitation := range invitations {
		if workspaceID != "" && invitation.WorkspaceID != workspaceID {
			continue
		}
		if err := admit(ctx, q, person, invitation); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) inviteMembers(ctx context.Context, call *ops.Call, in api.InviteMembersInput) (list api.InviteList, err error) {
	role, err := grantableRole(call, cmp.Or(in.Role, api.RoleMember))
	if err != nil {
		return list, err
	}
	if role != store.RoleMember && call.Via != ops.ViaConsole {
		return list, api.Errorf(api.CodeNoAccess, "Only a person signed in to the console can invite an %s.", role).
			Then("Invite them as a member, or do it in the console.")
	}
	emails, err := parseEmails(in.Emails)
	if err != nil {
		return list, err
	}
	call.Note("emails", strings.Join(emails, ", "))
	list.Invites = make([]api.Invite, len(emails))
	err = s.changeAccess(ctx, func(q *store.Queries) (err error) {
		for i, email := range emails {
			invitation := linkBy(call, store.InviteLink, email)
			invitation.Role = role
			if list.Invites[i], err = s.inviteMember(ctx, q, invitation); err != nil {
				return err
			}
		}
		return nil
	})
	return list, err
}

func (s *Service) inviteMember(ctx context.Context, q *store.Queries, invitation store.Link) (api.Invite, error) {
	link, err := s.invite(ctx, q, invitation)
	if err != nil || link.URL != "" {
		return api.Invite{Email: link.Email, Role: string(invitation.Role), URL: link.URL, ExpiresAt: link.ExpiresAt}, err
	}
	member, err := q.MemberByEmail(ctx, invitation.WorkspaceID, invitation.Email)
	return api.Invite{Email: member.Email, Role: string(member.Role), Joined: true}, err
}

func (s *Service) listInvites(ctx context.Context, call *ops.Call, _ api.None) (api.InviteList, error) {
	links, err := s.db.WorkspaceInvites(ctx, call.Workspace.ID)
	list := api.InviteList{Invites: make([]api.Invite, len(links))}
	for i, link := range links {
		list.Invites[i] = api.Invite{Email: link.Email, Role: string(link.Role), ExpiresAt: link.ExpiresAt.Time()}
	}
	return list, err
}

func (s *Service) cancelInvite(ctx context.Context, call *ops.Call, in api.PersonRef) (api.None, error) {
	email, err := parseEmail(in.Email)
	if err != nil {
		return api.None{}, err
	}
	return api.None{}, s.db.Tx(ctx, func(q *store.Queries) error {
		if member, err := isMember(ctx, q, call.Workspace.ID, email); err != nil {
			return err
		} else if member {
			return api.Errorf(api.CodeInvalidInput, "%s has already accepted, and is a member.", email).Then("To end their access, remove them under Members.")
		}
		open, err := q.WorkspaceInvites(ctx, call.Workspace.ID)
		if err != nil {
			return fmt.Errorf("list invitations: %w", err)
		}
		if !slices.ContainsFunc(open, func(link store.Link) bool { return link.Email == email }) {
			return api.Errorf(api.CodeNotFound, "%s has no open invitation: it has expired, or was withdrawn already.", email).Then("Nothing more is needed.")
		}
		return q.DeleteInvites(ctx, email, call.Workspace.ID, "")
	})
}

func (s *Service) acceptInvite(ctx context.Context, call *ops.Call, in api.NewAccountInput) (api.Session, error) {
	offer, err := s.getLink(ctx, call, in.LinkRef)
	if err != nil {
		return api.Session{}, err
	}
	var hash string
	if !offer.HasAccount {
		if hash, err = s.passwords.hash(ctx, in.Password); err != nil {
			return api.Session{}, err
		}
	}
	signedInAs := call.Person.Email
	session, err := s.useLink(ctx, store.InviteLink, in.Token, func(q *store.Queries, link store.Link) (session api.Session, err error) {
		call.Workspace.ID = link.WorkspaceID // For the audit record.
		person, _, err := lookUp(ctx, q, link.Email)
		switch {
		case err != nil:
			return session, err
		case person.ID == "":
			person = newPerson(link.Email, in.Name)
			if err := createAccount(ctx, q, person, hash, link.Vouched); err != nil {
				return session, err
			}
			if session, err = startSession(ctx, q, call, person, false); err != nil {
				return session, err
			}
		case person.Email != signedInAs:
			return session, api.Errorf(api.CodeNotSignedIn, "%s already has an account.", link.Email).
				Then("Sign in to it, then open this link again. If you can't, ask an admin for a reset link.")
		}
		if err := admit(ctx, q, person, link); err != nil {
			return session, err
		}
		// The account is now trusted by all if it was just vouched for, and by this workspace if it is a member.
		if link.Vouched && session.Token != "" {
			return session, acceptOpenInvites(ctx, q, person, "")
		} else if link.AppID == "" {
			return session, acceptOpenInvites(ctx, q, person, link.WorkspaceID)
		}
		return session, nil
	})
	session.Next = s.workspaceURL(offer.Workspace)
	if offer.App != "" {
		session.Next = s.names.App(offer.Workspace, offer.App, "")
	}
	return session, err
}
