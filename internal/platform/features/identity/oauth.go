package identity

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/ratelimit"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	accessLife = time.Hour
	// repeatTime is how long a refresh may be repeated, if its tokens have not been used.
	repeatTime = 30 * time.Second
	maxState   = 4000
)

// OAuth connects chat assistants to /mcp. It is the sign-in through a browser in OAuth 2.1's words: the same request,
// approval and credential, with a short-lived token that is bound to that one address.
//
// A code or a refresh token is spent once. If one comes again, other than in a race, two parties hold it, so its connection ends.
type OAuth struct {
	*Service
	web *http.Client
}

// NewOAuth fetches clients' metadata documents only from addresses that permits allows.
func NewOAuth(s *Service, permits func(netip.Addr) bool) *OAuth {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if resolved, err := netip.ParseAddrPort(address); err != nil || !permits(resolved.Addr()) {
			return errors.New("the address is not permitted")
		}
		return nil
	}}
	return &OAuth{s, &http.Client{
		Timeout: 10 * time.Second, Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Bind gives its operations their handlers.
func (o *OAuth) Bind(r *ops.Registry) {
	ops.Bind(r, api.StartChatSignIn, o.start)
	ops.Bind(r, api.CollectChatTokens, o.collectTokens)
}

// Resource is the address that tokens are for.
func (o *OAuth) Resource() string { return o.names.Console() + api.MCPPath }

// checkResource takes silence for /mcp, since clients of the revision 2025-03-26 name no resource.
func (o *OAuth) checkResource(resource string) error {
	if resource == "" || strings.EqualFold(strings.TrimSuffix(resource, "/"), o.Resource()) {
		return nil
	}
	return api.Errorf(api.CodeWrongResource, "The assistant asked for access to another address than this server's.").Then("Give it the address %s.", o.Resource())
}

// start sends no failure back to the client: anyone can register, so that would redirect a person to anywhere.
func (o *OAuth) start(ctx context.Context, call *ops.Call, in api.AuthorizeInput) (none api.SignInCode, err error) {
	switch {
	case in.ResponseType != "code", in.CodeChallengeMethod != "S256", len(in.CodeChallenge) != len(digest("")):
		return none, badRequest("The assistant did not ask for a code with an S256 challenge (PKCE), which this server requires.")
	case len(in.State) > maxState, len(in.RedirectURI) > maxClientID:
		return none, badRequest("The assistant's request is too long.")
	case !o.signInStarts.Take(ratelimit.Network(call.Address)):
		return none, tooManyAttempts()
	}
	if err := o.checkResource(in.Resource); err != nil {
		return none, err
	}
	asker, err := o.findClient(ctx, in.ClientID, in.RedirectURI)
	if err != nil {
		return none, err
	}
	if in.RedirectURI == "" && len(asker.RedirectURIs) == 1 {
		in.RedirectURI = asker.RedirectURIs[0]
	}
	if !asker.returnsTo(in.RedirectURI) {
		return none, badRequest("The request would return to an address that the assistant has not registered.")
	}

	asked := store.OAuthRequest{ClientID: in.ClientID, RedirectURI: in.RedirectURI, Publisher: asker.publisher}
	name := cmp.Or(label(asker.Name), "Unnamed assistant")
	computer := api.Computer{Name: name, Assistant: name, System: "Connected from " + describeClient(asked).ReturnsTo}
	request := newRequest(call, api.StartSignInInput{Computer: computer}, newSecret())
	answer, separator := url.Values{"iss": {o.names.Console()}}, "?"
	if in.State != "" {
		answer.Set("state", in.State)
	}
	if strings.Contains(in.RedirectURI, "?") {
		separator = "&"
	}
	request.Redirect, request.CodeChallenge = in.RedirectURI+separator+answer.Encode(), in.CodeChallenge
	request.OAuth.V = asked
	code, err := o.saveRequest(ctx, request, rand.Text)
	return api.SignInCode{Code: code}, err
}

func (o *OAuth) collectTokens(ctx context.Context, call *ops.Call, in api.TokenInput) (api.Tokens, error) {
	if err := o.checkResource(in.Resource); err != nil {
		return api.Tokens{}, err
	}
	switch in.GrantType {
	case "authorization_code":
		return o.spendCode(ctx, call, in)
	case "refresh_token":
		return o.refresh(ctx, call, in)
	}
	return api.Tokens{}, api.Errorf(api.CodeUnsupportedGrant, "The grant_type is neither authorization_code nor refresh_token.").Then("Use one of them.")
}

// newTokens makes a grant's next refresh token. It starts with the family, so that a spent one still names its grant.
func newTokens(grant *store.OAuthGrant, family, secret, access string) api.Tokens {
	tokens := api.Tokens{AccessToken: access, TokenType: "Bearer", ExpiresIn: int(accessLife.Seconds()), RefreshToken: family + "." + secret}
	grant.FamilyHash, grant.RefreshHash, grant.AccessExpiresAt = digest(family), digest(tokens.RefreshToken), store.Now().Add(accessLife)
	return tokens
}

func (o *OAuth) spendCode(ctx context.Context, call *ops.Call, in api.TokenInput) (tokens api.Tokens, err error) {
	var spentOn string
	err = o.db.Tx(ctx, func(q *store.Queries) error {
		request, err := q.SignInRequestBySecret(ctx, digest(in.Code))
		if err != nil {
			return orInvalidGrant(err)
		}
		asked := request.OAuth.V
		if asked.ClientID == "" || asked.ClientID != in.ClientID || request.CodeChallenge != digest(in.CodeVerifier) ||
			in.RedirectURI != "" && in.RedirectURI != asked.RedirectURI {
			return invalidGrant()
		}
		if spentOn = asked.Family; request.Status != store.SignInApproved || request.ExpiresAt <= store.Now() {
			return invalidGrant()
		}
		// An approval is worth no more than the session that gave it.
		approver, err := q.LiveCredential(ctx, request.SessionID)
		if err != nil {
			return orInvalidGrant(err)
		}
		credential := store.Credential{
			ID: store.NewID("cred"), Kind: store.ChatToken, PersonID: approver.Person.ID, WorkspaceID: request.WorkspaceID, Computer: request.Computer,
		}
		access, _, err := issue(ctx, q, credential, deviceLife)
		if err != nil {
			return err
		}
		grant := store.OAuthGrant{CredentialID: credential.ID, ClientID: asked.ClientID, Resource: o.Resource()}
		tokens = newTokens(&grant, "ghosty_"+newSecret(), newSecret(), access)
		request.Status, request.OAuth.V.Family = store.SignInCollected, grant.FamilyHash
		call.Person, call.Via, call.WorkspaceID, call.Assistant = approver.Person, ops.ViaChat, request.WorkspaceID, request.Assistant
		return cmp.Or(q.CreateOAuthGrant(ctx, grant), q.UpdateSignInRequest(ctx, request))
	})
	if spentOn != "" {
		return api.Tokens{}, o.endFamily(ctx, call, spentOn)
	}
	return tokens, err
}

// refresh is not audited unless it ends the connection: it happens every hour, and changes nobody's rights.
func (o *OAuth) refresh(ctx context.Context, call *ops.Call, in api.TokenInput) (api.Tokens, error) {
	family, _, _ := strings.Cut(in.RefreshToken, ".")
	grant, _, err := o.liveGrant(ctx, digest(family))
	if err != nil || grant.ClientID != in.ClientID || grant.Resource != o.Resource() {
		return api.Tokens{}, orInvalidGrant(err)
	}
	if spent := digest(in.RefreshToken); spent == grant.RefreshHash {
		grant.RepeatSalt = newSecret()
		tokens := successors(&grant, in.RefreshToken)
		err = o.db.Tx(ctx, func(q *store.Queries) error { return q.RotateOAuthGrant(ctx, grant, spent, digest(tokens.AccessToken)) })
		if !errors.Is(err, store.ErrNotFound) {
			return tokens, err
		}
		if grant, _, err = o.liveGrant(ctx, grant.FamilyHash); err != nil {
			return api.Tokens{}, orInvalidGrant(err)
		}
	}
	// Two calls that meet an expired token both refresh it, and a lost answer is asked for again. They get the same
	// tokens, so there is still one line of them, and a thief shows at the next refresh.
	again, age := grant, accessLife-time.Until(grant.AccessExpiresAt.Time())
	if tokens := successors(&again, in.RefreshToken); grant.RepeatSalt != "" && age < repeatTime && again.RefreshHash == grant.RefreshHash {
		tokens.ExpiresIn = int((accessLife - age).Seconds())
		return tokens, nil
	}
	return api.Tokens{}, o.endFamily(ctx, call, grant.FamilyHash)
}

// successors makes the tokens that a refresh token is spent on. Neither that token nor the store is enough to work them out.
func successors(grant *store.OAuthGrant, spent string) api.Tokens {
	derive := func(purpose string) string {
		mac := hmac.New(sha256.New, []byte(grant.RepeatSalt))
		mac.Write([]byte(purpose + " " + spent))
		return strings.ToLower(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(mac.Sum(nil)))
	}
	family, _, _ := strings.Cut(spent, ".")
	return newTokens(grant, family, derive("refresh"), "ghosty_"+derive("access"))
}

func (o *OAuth) liveGrant(ctx context.Context, familyHash string) (grant store.OAuthGrant, live store.LiveCredential, err error) {
	if grant, err = o.db.OAuthGrantByFamily(ctx, familyHash); err == nil {
		live, err = o.db.LiveCredential(ctx, grant.CredentialID)
	}
	return grant, live, err
}

// endFamily revokes a connection whose code or refresh token came again, and returns the failure to answer with.
func (o *OAuth) endFamily(ctx context.Context, call *ops.Call, familyHash string) error {
	ctx = context.WithoutCancel(ctx)
	_, live, err := o.liveGrant(ctx, familyHash)
	if err == nil {
		call.Person, call.Via, call.WorkspaceID = live.Person, ops.ViaChat, live.WorkspaceID
		err = o.changeAccess(ctx, func(q *store.Queries) error { return q.RevokeCredential(ctx, live.Person.ID, live.ID) })
	}
	return orInvalidGrant(err)
}

// Authenticate turns an access token into a caller. It takes no other kind of token, and nothing else takes this kind.
func (o *OAuth) Authenticate(ctx context.Context, token string) (ops.Caller, error) {
	caller, err := o.authenticate(ctx, token, store.ChatToken)
	if err != nil {
		return caller, err
	}
	grant, err := o.db.OAuthGrant(ctx, caller.CredentialID)
	if err != nil || grant.Resource != o.Resource() || grant.AccessExpiresAt <= store.Now() {
		return ops.Caller{}, notSignedIn(err)
	}
	if grant.RepeatSalt != "" {
		if err := o.db.SettleOAuthGrant(ctx, grant); err != nil {
			return ops.Caller{}, fmt.Errorf("note a token's first use: %w", err)
		}
	}
	return caller, nil
}

func invalidGrant() error {
	return api.Errorf(api.CodeSignInInvalid, "The code or refresh token is wrong, spent or expired, or its connection has ended.").Then("Connect again.")
}

// orInvalidGrant keeps a failing database from passing for an ended connection, which a client would forget.
func orInvalidGrant(err error) error {
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("find grant: %w", err)
	}
	return invalidGrant()
}
