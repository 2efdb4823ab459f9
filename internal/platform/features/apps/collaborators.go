package apps

import (
	"context"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func (s *Service) listCollaborators(ctx context.Context, call *ops.Call, _ api.AppRef) (api.CollaboratorList, error) {
	owner, err := s.db.Person(ctx, call.App.OwnerID)
	if err != nil {
		return api.CollaboratorList{}, fmt.Errorf("find owner: %w", err)
	}
	emails, err := s.db.Collaborators(ctx, call.App.ID)
	return api.CollaboratorList{Owner: owner.Email, Collaborators: emails}, err
}

func (s *Service) addCollaborator(ctx context.Context, call *ops.Call, in api.AppPerson) (api.CollaboratorList, error) {
	err := s.db.Tx(ctx, func(q *store.Queries) error {
		person, err := q.PersonByEmail(ctx, api.NormalEmail(in.Email))
		if err != nil || person.ID == call.App.OwnerID {
			return err
		}
		if _, err := q.Membership(ctx, call.Workspace.ID, person.ID); err != nil {
			return err
		}
		return q.AddCollaborator(ctx, call.App.ID, person.ID)
	})
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.CodeNotFound, "No member of the workspace %s has that email address.", call.Workspace.Name).
			Then("Check the spelling, or ask a workspace admin to invite them first.")
	}
	return s.collaboratorsChanged(ctx, call, err)
}

func (s *Service) removeCollaborator(ctx context.Context, call *ops.Call, in api.AppPerson) (api.CollaboratorList, error) {
	err := s.db.RemoveCollaborator(ctx, call.App.ID, api.NormalEmail(in.Email))
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.CodeNotFound, "No collaborator of %s has that email address.", call.App.Name).
			Then("See who they are with `ghosty collaborators list`.")
	}
	list, err := s.collaboratorsChanged(ctx, call, err)
	if member, _ := s.db.MemberByEmail(ctx, call.Workspace.ID, api.NormalEmail(in.Email)); member.Role.IsAdmin() {
		list.Note = "They can still work on the app, as an admin of the workspace."
	}
	return list, err
}

func (s *Service) collaboratorsChanged(ctx context.Context, call *ops.Call, err error) (api.CollaboratorList, error) {
	if err != nil {
		return api.CollaboratorList{}, err
	}
	s.db.Notify(store.TopicAccess, "")
	return s.listCollaborators(ctx, call, api.AppRef{})
}
