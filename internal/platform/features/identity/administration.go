package identity

import (
	"context"
	"fmt"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func (s *Service) listWorkspaces(ctx context.Context, _ *ops.Call, _ api.None) (list api.WorkspaceList, err error) {
	workspaces, err := s.db.WorkspaceSummaries(ctx)
	for _, workspace := range workspaces {
		list.Workspaces = append(list.Workspaces, api.WorkspaceSummary{Name: workspace.Name, Members: workspace.Members, Apps: workspace.Apps})
	}
	return list, err
}

func (s *Service) createWorkspace(ctx context.Context, call *ops.Call, in api.CreateWorkspaceInput) (api.Membership, error) {
	err := s.changeAccess(ctx, func(q *store.Queries) (err error) {
		call.Workspace, err = foundWorkspace(ctx, q, in.Name, call.Person)
		return err
	})
	return describeMembership(store.Membership{Workspace: call.Workspace, Role: store.RoleOwner}), err
}

func (s *Service) listPeople(ctx context.Context, _ *ops.Call, _ api.None) (list api.PersonList, err error) {
	people, err := s.db.People(ctx)
	for _, person := range people {
		list.People = append(list.People, api.Person{
			Email: person.Email, Name: person.Name, ServerAdmin: person.ServerAdmin, Deactivated: person.DeactivatedAt != 0, Verified: person.Verified,
		})
	}
	return list, err
}

// changePerson changes someone other than the caller, and never leaves the server without an administrator.
func (s *Service) changePerson(ctx context.Context, call *ops.Call, email string, change func(*store.Queries, store.Person) error) error {
	return s.changeAccess(ctx, func(q *store.Queries) error {
		person, err := findPerson(ctx, q, email)
		if err != nil {
			return err
		}
		refusal := api.Errorf(api.CodeInvalidInput, "You can't do this to your own account, or to the last administrator.").
			Then("Ask another administrator of this server to do it.")
		if person.ID == call.Person.ID {
			return refusal
		}
		if err := change(q, person); err != nil {
			return err
		}
		if admins, err := q.ServerAdmins(ctx); err != nil || len(admins) > 0 {
			return err
		}
		return refusal // Two administrators acted on each other at once.
	})
}

// deactivatePerson keeps their roles and apps for their return. A workspace left without an owner gets the caller as one.
func (s *Service) deactivatePerson(ctx context.Context, call *ops.Call, in api.PersonRef) (effects api.SideEffects, err error) {
	err = s.changePerson(ctx, call, in.Email, func(q *store.Queries, person store.Person) (err error) {
		person.DeactivatedAt = store.Now()
		if err := q.UpdatePerson(ctx, person); err != nil {
			return fmt.Errorf("save person: %w", err)
		}
		if err := lockOut(ctx, q, person); err != nil {
			return err
		}
		if effects, err = withdrawLinks(ctx, q, call, person.ID, ""); err != nil {
			return fmt.Errorf("withdraw links: %w", err)
		}
		memberships, err := q.Memberships(ctx, person.ID)
		if err != nil {
			return fmt.Errorf("list workspaces: %w", err)
		}
		for _, membership := range memberships {
			owned, err := q.HasActiveOwner(ctx, membership.ID)
			if err == nil && !owned {
				err = q.SetMember(ctx, membership.ID, call.Person.ID, store.RoleOwner)
				effects.Note = strings.TrimSpace(effects.Note + " You are now an owner of " + membership.Name + ", which had no other.")
			}
			if err != nil {
				return fmt.Errorf("keep an owner: %w", err)
			}
		}
		return nil
	})
	return effects, err
}

func (s *Service) reactivatePerson(ctx context.Context, call *ops.Call, in api.PersonRef) (api.None, error) {
	return api.None{}, s.changePerson(ctx, call, in.Email, func(q *store.Queries, person store.Person) error {
		person.DeactivatedAt = 0
		return q.UpdatePerson(ctx, person)
	})
}

func (s *Service) setServerAdmin(ctx context.Context, call *ops.Call, in api.SetServerAdminInput) (effects api.SideEffects, err error) {
	err = s.changePerson(ctx, call, in.Email, func(q *store.Queries, person store.Person) error {
		account, err := q.Account(ctx, person.ID)
		if err != nil {
			return fmt.Errorf("find account: %w", err)
		}
		if in.ServerAdmin && !account.Verified {
			return api.Errorf(api.CodeNoAccess, "Nothing shows yet that the account %s is in the hands of that address's owner.", person.Email).
				Then("Send them a reset link from here, or have them use single sign-on. Then try again.")
		}
		if person.ServerAdmin && !in.ServerAdmin {
			if effects, err = withdrawLinks(ctx, q, call, person.ID, ""); err != nil {
				return fmt.Errorf("withdraw links: %w", err)
			}
		}
		person.ServerAdmin = in.ServerAdmin
		return q.UpdatePerson(ctx, person)
	})
	return effects, err
}
