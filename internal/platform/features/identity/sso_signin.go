package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/ratelimit"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// A flow's secret is its PKCE verifier, and its state and nonce derive from it. So the server remembers nothing,
// and only the browser that began a sign-in can finish it.
func flowState(flow string) string { return digest("state " + flow) }
func flowNonce(flow string) string { return digest("nonce " + flow) }

func (s *SSO) start(ctx context.Context, _ *ops.Call, _ api.None) (api.StartedSSO, error) {
	_, client, err := s.connect(ctx)
	if err != nil {
		return api.StartedSSO{}, err
	}
	flow := newSecret()
	return api.StartedSSO{Flow: flow, URL: client.AuthCodeURL(flowState(flow), oidc.Nonce(flowNonce(flow)), oauth2.S256ChallengeOption(flow))}, nil
}

func (s *SSO) finish(ctx context.Context, call *ops.Call, in api.FinishSSOInput) (session api.Session, err error) {
	if in.Flow == "" || in.Code == "" || in.State != flowState(in.Flow) {
		return session, api.Errorf(api.CodeSignInInvalid, "That sign-in was cancelled, took too long, or began in another browser.").Then("Try again.")
	}
	if !s.service.signInStarts.Take(ratelimit.Network(call.Address)) {
		return session, tooManyAttempts()
	}
	provider, client, err := s.connect(ctx)
	if err != nil {
		return session, err
	}
	who, err := exchange(oidc.ClientContext(ctx, s.client), provider, client, in)
	if err != nil {
		return session, providerFailed(err)
	}
	email, err := parseEmail(who.Email)
	if err != nil || !who.verified() {
		return session, api.Errorf(api.CodeNoAccess, "Your sign-in provider has not verified your email address.").
			Then("Verify it there and try again, or ask an admin for an invitation.")
	}
	err = s.service.changeAccess(ctx, func(q *store.Queries) error {
		known, account, err := lookUp(ctx, q, email)
		if err != nil {
			return err
		}
		person, err := welcome(ctx, q, email, who.Name)
		if err != nil {
			return err
		}
		session, err = startSession(ctx, q, call, person, false)
		if known.ID != "" && !account.Verified {
			session.Note = "From now on you sign in with single sign-on. Your password no longer works, and your other browsers, " +
				"devices and CI tokens were signed out, since nothing had shown that they were yours. Sign your assistants in again."
			call.Note("ended", "the password and every earlier sign-in")
		}
		return err
	})
	return session, err
}

// claims are what a provider says of a person.
type claims struct {
	Email string `json:"email"`
	Name  string `json:"name"`
	// EmailVerified is a string at some providers, such as Amazon Cognito.
	EmailVerified any `json:"email_verified"`
}

func (c claims) verified() bool { return c.EmailVerified == true || c.EmailVerified == "true" }

func exchange(ctx context.Context, provider *oidc.Provider, client *oauth2.Config, in api.FinishSSOInput) (claims, error) {
	tokens, err := client.Exchange(ctx, in.Code, oauth2.VerifierOption(in.Flow))
	if err != nil {
		return claims{}, fmt.Errorf("exchange code: %w", err)
	}
	signed, _ := tokens.Extra("id_token").(string)
	idToken, err := provider.Verifier(&oidc.Config{ClientID: client.ClientID}).Verify(ctx, signed)
	if err != nil {
		return claims{}, fmt.Errorf("verify ID token: %w", err)
	}
	if idToken.Nonce != flowNonce(in.Flow) {
		return claims{}, errors.New("the ID token is for another sign-in")
	}
	var who claims
	if err := idToken.Claims(&who); err != nil || who.EmailVerified != nil || provider.UserInfoEndpoint() == "" {
		return who, err
	}

	// A provider may keep the address for its userinfo endpoint (OpenID Connect Core, section 5.4).
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return claims{}, fmt.Errorf("read userinfo: %w", err)
	}
	if info.Subject != idToken.Subject {
		return claims{}, errors.New("the userinfo is of another person")
	}
	var details claims
	err = info.Claims(&details)
	return details, err
}

func providerFailed(err error) error {
	slog.Warn("single sign-on failed", "error", err)
	return api.Errorf(api.CodeSignInInvalid, "The sign-in provider did not confirm who you are.").
		Then("Try again. If it happens again, ask the server's administrator to look at the server's log.")
}

// welcome gives the proven owner of an address their account, and all that waits for the address.
// It makes an account only for someone who is invited, or whose domain a workspace admits.
func welcome(ctx context.Context, q *store.Queries, email, name string) (store.Person, error) {
	person, account, err := lookUp(ctx, q, email)
	if err != nil {
		return person, err
	}
	joinable, err := q.JoinableWorkspaces(ctx, domainOf(email), person.ID)
	if err != nil {
		return person, fmt.Errorf("list workspaces: %w", err)
	}
	invitations, err := q.InvitesTo(ctx, email)
	switch {
	case err != nil:
	case person.ID == "" && len(joinable)+len(invitations) == 0:
		err = api.Errorf(api.CodeNoAccess, "%s has not been invited to this server.", email).Then("Ask a workspace admin to invite you.")
	case person.ID == "":
		person = newPerson(email, name)
		err = createAccount(ctx, q, person, "", true)
	case !account.Verified:
		person.Name = cmp.Or(label(name), person.Name)
		err = reclaim(ctx, q, person)
	}
	if err != nil {
		return person, err
	}

	// Invitations come first, since one may be to a higher role.
	if err := acceptOpenInvites(ctx, q, person, ""); err != nil {
		return person, err
	}
	for _, workspaceID := range joinable {
		if err := admit(ctx, q, person, store.Link{WorkspaceID: workspaceID, Role: store.RoleMember}); err != nil {
			return person, err
		}
	}
	return person, nil
}

// reclaim ends every earlier way into an unverified account, since someone else may have made it.
func reclaim(ctx context.Context, q *store.Queries, person store.Person) error {
	if err := lockOut(ctx, q, person); err != nil {
		return err
	}
	if err := q.UpdatePerson(ctx, person); err != nil {
		return fmt.Errorf("save person: %w", err)
	}
	return q.SaveAccount(ctx, store.Account{PersonID: person.ID, Verified: true})
}
