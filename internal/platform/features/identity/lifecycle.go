package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func checkConfirmed(call *ops.Call, in api.WorkspaceConfirmation) error {
	if in.Confirm != call.Workspace.Name {
		return api.Errorf(api.CodeConfirmationMismatch, "The confirmation is not the workspace's name, so nothing was changed.").
			Then("If the person really wants this, give the exact name: %s.", call.Workspace.Name)
	}
	return nil
}

func (s *Service) leaveWorkspace(ctx context.Context, call *ops.Call, in api.LeaveWorkspaceInput) (effects api.SideEffects, err error) {
	if err := checkConfirmed(call, in.WorkspaceConfirmation); err != nil {
		return effects, err
	}
	members, err := s.db.Members(ctx, call.Workspace.ID)
	if err != nil {
		return effects, fmt.Errorf("list members: %w", err)
	}
	owner := slices.IndexFunc(members, func(m store.ListedMember) bool {
		return m.Role == store.RoleOwner && m.DeactivatedAt == 0 && m.ID != call.Person.ID
	})
	if owner < 0 {
		return effects, api.Errorf(api.CodeInvalidInput, "You are the workspace's only owner.").Then("Make someone else an owner first.")
	}
	heir := cmp.Or(in.HandOverTo, members[owner].Email)
	effects, err = s.removeMember(ctx, call, api.RemoveMemberInput{PersonRef: api.PersonRef{Email: call.Person.Email}, HandOverTo: heir})
	if slices.ContainsFunc(members, func(m store.ListedMember) bool { return m.ID == call.Person.ID && m.Apps > 0 }) {
		effects.Note = strings.TrimSpace("Your apps now belong to " + api.NormalEmail(heir) + ". " + effects.Note)
	}
	return effects, err
}

func (s *Service) renameWorkspace(ctx context.Context, call *ops.Call, in api.RenameInput) (api.Membership, error) {
	renamed := store.Membership{Workspace: call.Workspace, Role: call.Role}
	renamed.Name = strings.ToLower(strings.TrimSpace(in.Name))
	if err := appconfig.CheckName(renamed.Name); err != nil {
		return api.Membership{}, appconfig.Explain(api.CodeInvalidInput, err)
	}
	call.Note("former_name", call.Workspace.Name)
	err := s.changeEmptyWorkspace(ctx, call, "renamed", func(q *store.Queries) error { return q.RenameWorkspace(ctx, renamed.ID, renamed.Name) })
	if errors.Is(err, store.ErrExists) {
		err = api.Errorf(api.CodeNameTaken, "There is already a workspace named %s.", renamed.Name).Then("Choose another name.")
	}
	return describeMembership(renamed), err
}

func (s *Service) deleteWorkspace(ctx context.Context, call *ops.Call, in api.WorkspaceConfirmation) (api.None, error) {
	if err := checkConfirmed(call, in); err != nil {
		return api.None{}, err
	}
	err := s.changeEmptyWorkspace(ctx, call, "deleted", func(q *store.Queries) error { return q.DeleteWorkspace(ctx, call.Workspace.ID) })
	if err == nil {
		call.Note("workspace", call.Workspace.Name)
		call.Workspace.ID = "" // Nobody can read its own log now, so the record goes to the server's.
	}
	return api.None{}, err
}

// changeEmptyWorkspace is for what would take addresses or data from apps and agents, if there were any.
func (s *Service) changeEmptyWorkspace(ctx context.Context, call *ops.Call, done string, change func(*store.Queries) error) error {
	if call.Role != store.RoleOwner {
		return api.Errorf(api.CodeNoAccess, "A workspace can be %s only by one of its owners.", done).Then("Ask one to do it.")
	}
	return s.changeAccess(ctx, func(q *store.Queries) error {
		if used, err := q.WorkspaceInUse(ctx, call.Workspace.ID); err != nil {
			return fmt.Errorf("look for apps and agents: %w", err)
		} else if used {
			return api.Errorf(api.CodeBusy, "The workspace was not %s: it has agents, or apps that are there or can still be brought back.", done).
				Then("Delete them first. A deleted app counts for 7 days.")
		}
		return change(q)
	})
}
