package identity

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	inviteLife = 14 * day
	// accountLinkLife is for the links that open an account: set-up, sign-in and reset.
	accountLinkLife = day
)

// linkBy starts a link on a caller's authority.
func linkBy(call *ops.Call, kind store.LinkKind, email string) store.Link {
	return store.Link{
		Kind: kind, Email: email, WorkspaceID: call.Workspace.ID, MadeBy: call.Person.ID,
		Vouched: call.Person.ServerAdmin && call.Via == ops.ViaConsole,
	}
}

func (s *Service) saveLink(ctx context.Context, q *store.Queries, link store.Link, life time.Duration) (api.OneTimeLink, error) {
	token := newSecret()
	link.TokenHash, link.ExpiresAt = digest(token), store.Now().Add(life)
	if err := q.PruneLinks(ctx); err != nil {
		return api.OneTimeLink{}, fmt.Errorf("forget expired links: %w", err)
	}
	if err := q.CreateLink(ctx, link); err != nil {
		return api.OneTimeLink{}, fmt.Errorf("save link: %w", err)
	}
	url := s.names.Console() + "/" + string(link.Kind) + "/" + token
	return api.OneTimeLink{Email: link.Email, URL: url, ExpiresAt: link.ExpiresAt.Time()}, nil
}

// findLink finds a link of one kind, or of any if that is empty.
func findLink(ctx context.Context, q *store.Queries, kind store.LinkKind, token string) (store.Link, error) {
	link, err := q.Link(ctx, digest(token))
	if errors.Is(err, store.ErrNotFound) || err == nil && kind != "" && link.Kind != kind {
		return link, spentLink()
	}
	return link, err
}

func spentLink() error {
	return api.Errorf(api.CodeSignInInvalid, "This link isn't valid any more: it was already used, or it expired.").
		Then("Ask whoever sent it for a new one.")
}

// useLink spends a link and runs what it does in one transaction, so a link whose use fails still works.
func (s *Service) useLink(ctx context.Context, kind store.LinkKind, token string, use func(*store.Queries, store.Link) (api.Session, error)) (session api.Session, err error) {
	err = s.changeAccess(ctx, func(q *store.Queries) error {
		link, err := findLink(ctx, q, kind, token)
		if err != nil {
			return err
		}
		if err := q.DeleteLink(ctx, link.TokenHash); err != nil {
			return fmt.Errorf("spend link: %w", err)
		}
		session, err = use(q, link)
		return err
	})
	return session, err
}

// hashForLink hashes a new password only for someone who holds a link, since hashing is costly.
func (s *Service) hashForLink(ctx context.Context, kind store.LinkKind, token, password string) (string, error) {
	if _, err := findLink(ctx, &s.db.Queries, kind, token); err != nil {
		return "", err
	}
	return s.passwords.hash(ctx, password)
}

func (s *Service) getLink(ctx context.Context, _ *ops.Call, in api.LinkRef) (api.Link, error) {
	link, err := findLink(ctx, &s.db.Queries, "", in.Token)
	if err != nil {
		return api.Link{}, err
	}
	return describeLink(ctx, &s.db.Queries, link)
}

func describeLink(ctx context.Context, q *store.Queries, link store.Link) (api.Link, error) {
	person, _, err := lookUp(ctx, q, link.Email)
	if err != nil {
		return api.Link{}, err
	}
	out := api.Link{Kind: string(link.Kind), Email: link.Email, HasAccount: person.ID != "", Role: string(link.Role)}
	if link.WorkspaceID != "" {
		workspace, err := q.Workspace(ctx, link.WorkspaceID)
		if err != nil {
			return api.Link{}, fmt.Errorf("find workspace: %w", err)
		}
		out.Workspace = workspace.Name
	}
	if link.AppID != "" {
		app, err := q.App(ctx, link.AppID)
		if err != nil {
			return api.Link{}, fmt.Errorf("find app: %w", err)
		}
		if app.DeletedAt != 0 {
			return api.Link{}, spentLink()
		}
		out.App = app.Name
	}
	return out, nil
}

// SignInLink returns a one-time link that signs a person in to the console. It is for whoever operates the server.
func (s *Service) SignInLink(ctx context.Context, email string) (string, error) {
	person, err := findPerson(ctx, &s.db.Queries, email)
	if err != nil {
		return "", err
	}
	if person.DeactivatedAt != 0 {
		return "", deactivated()
	}
	link, err := s.saveLink(ctx, &s.db.Queries, store.Link{Kind: store.SignInLink, Email: person.Email}, accountLinkLife)
	return link.URL, err
}

func (s *Service) signInWithLink(ctx context.Context, call *ops.Call, in api.LinkRef) (api.Session, error) {
	return s.useLink(ctx, store.SignInLink, in.Token, func(q *store.Queries, link store.Link) (api.Session, error) {
		person, err := findPerson(ctx, q, link.Email)
		if err != nil {
			return api.Session{}, err
		}
		return startSession(ctx, q, call, person, true)
	})
}

// withdrawLinks ends the links that a person made for a workspace, or anywhere if workspaceID is empty, and says whose they were.
func withdrawLinks(ctx context.Context, q *store.Queries, call *ops.Call, personID, workspaceID string) (api.SideEffects, error) {
	emails, err := q.RecipientsOfLinksMadeBy(ctx, personID, workspaceID)
	if err != nil || len(emails) == 0 {
		return api.SideEffects{}, err
	}
	recipients := strings.Join(emails, ", ")
	call.Note("links_withdrawn", recipients)
	note := "The invitations and reset links that this account made no longer work. Make new ones for whoever still needs theirs: " + recipients + "."
	return api.SideEffects{Note: note}, q.DeleteLinksMadeBy(ctx, personID, workspaceID)
}
