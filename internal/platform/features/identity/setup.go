package identity

import (
	"context"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// The names that a quickstart begins with.
const (
	DemoOwner     = "owner@example.com"
	DemoWorkspace = "demo"
)

// HasOwner reports whether the server has been set up.
func (s *Service) HasOwner(ctx context.Context) (bool, error) {
	admins, err := s.db.ServerAdmins(ctx)
	return len(admins) > 0, err
}

// SetupLink returns a one-time link that makes the first account. It works only while the server has no owner.
func (s *Service) SetupLink(ctx context.Context) (string, error) {
	link, err := s.saveLink(ctx, &s.db.Queries, store.Link{Kind: store.SetupLink}, accountLinkLife)
	return link.URL, err
}

func (s *Service) setUpServer(ctx context.Context, call *ops.Call, in api.SetUpInput) (api.Session, error) {
	email, err := parseEmail(in.Email)
	if err != nil {
		return api.Session{}, err
	}
	hash, err := s.hashForLink(ctx, store.SetupLink, in.Token, in.Password)
	if err != nil {
		return api.Session{}, err
	}
	return s.useLink(ctx, store.SetupLink, in.Token, func(q *store.Queries, _ store.Link) (api.Session, error) {
		if admins, err := q.ServerAdmins(ctx); err != nil {
			return api.Session{}, fmt.Errorf("list administrators: %w", err)
		} else if len(admins) > 0 {
			return api.Session{}, spentLink()
		}
		owner, err := createOwner(ctx, q, newPerson(email, in.Name), hash)
		if err != nil {
			return api.Session{}, err
		}
		if call.Workspace, err = foundWorkspace(ctx, q, in.Workspace, owner); err != nil {
			return api.Session{}, err
		}
		return startSession(ctx, q, call, owner, false)
	})
}

func createOwner(ctx context.Context, q *store.Queries, owner store.Person, passwordHash string) (store.Person, error) {
	owner.ServerAdmin = true
	// Set-up links have no address, and every start of the server made another.
	if err := q.DeleteAccountLinks(ctx, ""); err != nil {
		return owner, fmt.Errorf("withdraw set-up links: %w", err)
	}
	return owner, createAccount(ctx, q, owner, passwordHash, true)
}

// Demo is a quickstart's owner and workspace.
type Demo struct {
	Owner     store.Person
	Workspace store.Workspace
}

// EnsureDemo makes the workspace demo, whose apps may go public, and an owner, unless they exist.
func (s *Service) EnsureDemo(ctx context.Context) (demo Demo, err error) {
	err = s.changeAccess(ctx, func(q *store.Queries) error {
		admins, err := q.ServerAdmins(ctx)
		if err != nil {
			return fmt.Errorf("list administrators: %w", err)
		}
		if len(admins) > 0 {
			demo.Owner = admins[0]
		} else if demo.Owner, err = createOwner(ctx, q, newPerson(DemoOwner, "Owner"), ""); err != nil {
			return err
		}

		demo.Workspace, err = q.WorkspaceByName(ctx, DemoWorkspace)
		if errors.Is(err, store.ErrNotFound) {
			demo.Workspace = store.NewWorkspace(DemoWorkspace)
			demo.Workspace.PublicPolicy = store.PublicAllowed
			err = q.CreateWorkspace(ctx, demo.Workspace)
		}
		if err != nil {
			return fmt.Errorf("make workspace: %w", err)
		}
		return q.SetMember(ctx, demo.Workspace.ID, demo.Owner.ID, store.RoleOwner)
	})
	return demo, err
}

// SignInDevice signs a computer in with nobody's approval. It is for whoever operates the server.
func (s *Service) SignInDevice(ctx context.Context, person store.Person, workspaceID string, computer api.Computer) (api.Grant, error) {
	return grantDevice(ctx, &s.db.Queries, person, workspaceID, describeComputer(computer))
}
