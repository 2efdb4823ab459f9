package identity

import (
	"context"
	"crypto/rand"
	"net/netip"
	"net/url"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// startBrowserSignIn makes a request whose secret nobody knows. Approval makes the real one and sends it to the
// approver's own computer, so a link passed to someone else gains its sender nothing.
func (s *Service) startBrowserSignIn(ctx context.Context, call *ops.Call, in api.StartBrowserSignInInput) (api.StartedBrowserSignIn, error) {
	const longest = 500
	if len(in.RedirectURI)+len(in.State) > longest || !isLoopbackRedirect(in.RedirectURI) {
		return api.StartedBrowserSignIn{}, api.Errorf(api.CodeInvalidInput, "The sign-in can only come back to a short address on this computer.").
			Then("Give a redirect_uri like http://127.0.0.1:PORT/PATH, without a query.")
	}
	if len(in.CodeChallenge) != len(digest("")) {
		return api.StartedBrowserSignIn{}, api.Errorf(api.CodeInvalidInput, "The code_challenge is not an S256 challenge.").
			Then("Send the verifier's SHA-256, in base64url without padding.")
	}
	request := newRequest(call, in.StartSignInInput, newSecret())
	request.Redirect = in.RedirectURI + "?" + url.Values{"state": {in.State}}.Encode()
	request.CodeChallenge = in.CodeChallenge
	code, err := s.saveRequest(ctx, request, rand.Text)
	if err != nil {
		return api.StartedBrowserSignIn{}, err
	}
	return api.StartedBrowserSignIn{URL: s.approvalURL(code), ExpiresIn: int(requestLife.Seconds())}, nil
}

// isLoopbackRedirect takes no host name, since a resolver could send even localhost elsewhere (RFC 8252, section 8.3).
func isLoopbackRedirect(text string) bool {
	parsed, err := url.Parse(text)
	if err != nil {
		return false
	}
	address, err := netip.ParseAddrPort(parsed.Host)
	bare := url.URL{Scheme: "http", Host: parsed.Host, Path: parsed.Path}
	return err == nil && address.Addr().IsLoopback() && bare.String() == text
}

func (s *Service) finishBrowserSignIn(ctx context.Context, call *ops.Call, in api.FinishBrowserSignInInput) (api.Grant, error) {
	return s.collect(ctx, call, in.Code, digest(in.CodeVerifier))
}
