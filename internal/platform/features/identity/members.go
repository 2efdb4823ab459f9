package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// governs reports whether one role may give, change or take away another.
func governs(actor, subject store.Role) bool {
	return actor == store.RoleOwner || actor == store.RoleAdmin && subject != store.RoleOwner
}

func ownersOnly() error {
	return api.Errorf(api.CodeNoAccess, "Only an owner of the workspace can add, change or remove an owner.").Then("Ask one to do it.")
}

// grantableRole reads a role that the caller may give.
func grantableRole(call *ops.Call, text string) (store.Role, error) {
	role := store.Role(text)
	if role != store.RoleMember && !role.IsAdmin() {
		return "", api.Errorf(api.CodeInvalidInput, "That is not a role.").Then("Choose member, admin or owner.")
	}
	if !governs(call.Role, role) {
		return "", ownersOnly()
	}
	return role, nil
}

func findMember(ctx context.Context, q *store.Queries, workspace store.Workspace, typed string) (store.Member, error) {
	email, err := parseEmail(typed)
	if err != nil {
		return store.Member{}, err
	}
	member, err := q.MemberByEmail(ctx, workspace.ID, email)
	if errors.Is(err, store.ErrNotFound) {
		return member, api.Errorf(api.CodeNotFound, "%s is not a member of the workspace %s.", email, workspace.Name).
			Then("Check the spelling against the list of members.")
	}
	return member, err
}

func isMember(ctx context.Context, q *store.Queries, workspaceID, email string) (bool, error) {
	_, err := q.MemberByEmail(ctx, workspaceID, email)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (s *Service) listMembers(ctx context.Context, call *ops.Call, _ api.None) (api.MemberList, error) {
	members, err := s.db.Members(ctx, call.Workspace.ID)
	list := api.MemberList{Members: make([]api.WorkspaceMember, len(members))}
	for i, member := range members {
		list.Members[i] = api.WorkspaceMember{
			Email: member.Email, Name: member.Name, Role: string(member.Role), Apps: member.Apps, Deactivated: member.DeactivatedAt != 0,
		}
	}
	return list, err
}

// changeMember changes the caller or someone they govern, unless that would leave the workspace with no owner.
func (s *Service) changeMember(ctx context.Context, call *ops.Call, email string, change func(*store.Queries, store.Member) error) error {
	return s.changeAccess(ctx, func(q *store.Queries) error {
		member, err := findMember(ctx, q, call.Workspace, email)
		if err != nil {
			return err
		}
		if !governs(call.Role, member.Role) && member.ID != call.Person.ID {
			return ownersOnly()
		}
		if err := change(q, member); err != nil || member.Role != store.RoleOwner {
			return err
		}
		if owned, err := q.HasActiveOwner(ctx, call.Workspace.ID); err != nil || owned {
			return err
		}
		return api.Errorf(api.CodeInvalidInput, "%s is the workspace's only owner.", member.Email).Then("Make someone else an owner first.")
	})
}

func (s *Service) setRole(ctx context.Context, call *ops.Call, in api.SetRoleInput) (effects api.SideEffects, err error) {
	role, err := grantableRole(call, in.Role)
	if err != nil {
		return effects, err
	}
	err = s.changeMember(ctx, call, in.Email, func(q *store.Queries, member store.Member) (err error) {
		call.Note("former_role", string(member.Role))
		if member.Role.IsAdmin() && !governs(role, member.Role) {
			// They may hold an invitation of their own making, to the role they are losing.
			if effects, err = withdrawLinks(ctx, q, call, member.ID, call.Workspace.ID); err != nil {
				return fmt.Errorf("withdraw links: %w", err)
			}
		}
		return q.SetMember(ctx, call.Workspace.ID, member.ID, role)
	})
	return effects, err
}

func (s *Service) removeMember(ctx context.Context, call *ops.Call, in api.RemoveMemberInput) (effects api.SideEffects, err error) {
	err = s.changeMember(ctx, call, in.Email, func(q *store.Queries, member store.Member) error {
		heir, err := findMember(ctx, q, call.Workspace, cmp.Or(in.HandOverTo, call.Person.Email))
		if err != nil {
			return err
		}
		if heir.ID == member.ID || heir.DeactivatedAt != 0 {
			return api.Errorf(api.CodeInvalidInput, "Their apps can't go to %s.", heir.Email).Then("Choose an active member who is staying.")
		}
		if effects, err = withdrawLinks(ctx, q, call, member.ID, call.Workspace.ID); err != nil {
			return fmt.Errorf("withdraw links: %w", err)
		}
		return q.RemoveMember(ctx, call.Workspace.ID, member.Person, heir.ID)
	})
	if err == nil {
		s.db.Notify(store.TopicApp, "") // Apps changed hands.
	}
	return effects, err
}
