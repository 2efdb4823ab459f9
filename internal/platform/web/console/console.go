// Package console serves the pages on which people sign in, approve computers, and look after apps and workspaces.
//
// It has no logic of its own: every page reads, and every form acts, through the same bound operations as the API.
// A page is a .go file that asks and acts, a .templ file that shows, and a line in routes.go.
package console

//go:generate go tool -modfile=../../../../tools/go.mod templ generate -include-version=false

import (
	"context"
	"net"
	"net/http"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// Sessions turns the token in the console's cookie into a caller, or fails with NOT_SIGNED_IN.
type Sessions interface {
	AuthenticateSession(ctx context.Context, token string) (ops.Caller, error)
}

// Deps is what a console needs.
type Deps struct {
	Registry *ops.Registry
	Sessions Sessions
	Names    hosts.Names
}

// Console serves every path of the server's own host that nothing else claims.
type Console struct {
	deps    Deps
	mux     *http.ServeMux
	guarded http.Handler
}

// New returns a console.
func New(deps Deps) *Console {
	c := &Console{deps: deps, mux: http.NewServeMux()}
	c.addRoutes()

	// Apps share a site with the console, so SameSite cookies would not stop their posts. This checks the origin.
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(c.handler(anyone, func(*visit) error {
		return api.Errorf(api.CodeNoAccess, "That request came from another site, so nothing was done.").Then("Open the console and do it there.")
	}))
	c.guarded = protection.Handler(c.mux)
	return c
}

const (
	contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
	formsStayHere = "; form-action 'self'"
)

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy+formsStayHere)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin") // Some paths hold a one-time link.
	header.Set("Cache-Control", "no-store")
	c.guarded.ServeHTTP(w, r)
}

// Caller returns who a request's cookie signs in. For a stranger the error is NOT_SIGNED_IN, and the caller has no person.
func (c *Console) Caller(r *http.Request) (caller ops.Caller, err error) {
	if token := c.cookie(r, sessionCookie); token == "" {
		err = api.NotSignedIn()
	} else {
		caller, err = c.deps.Sessions.AuthenticateSession(r.Context(), token)
	}
	caller.Via = ops.ViaConsole
	caller.Address, _, _ = net.SplitHostPort(r.RemoteAddr)
	return caller, err
}
