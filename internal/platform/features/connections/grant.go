package connections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/pathprefix"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// methods leaves out TRACE, which echoes the credential, and CONNECT.
var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

// grant is an integration that a caller may use now.
type grant struct {
	store.Integration
	preset preset
	// limits are the app's own, or else the integration's.
	limits api.CallLimits
	// sealed is the credential for this caller.
	sealed []byte
	use    store.UseKey
}

func refuseIntegration(name, why string) *api.Error {
	return api.Errorf(api.CodeConnectionNotApproved, "This app may not use the integration %s: %s.", name, why)
}

// grant reads the store on every call, so that a decision or a new credential holds from the next one, on every server.
func (g *gateway) grant(ctx context.Context, name string) (grant, error) {
	if appconfig.CheckName(name) != nil {
		return grant{}, noSuchIntegration()
	}
	stored, err := g.DB.Grant(ctx, g.caller.AppID, name)
	if errors.Is(err, store.ErrNotFound) {
		return grant{}, refuseIntegration(name, "the workspace has none of that name").Then("%s", noSuchIntegration().Next)
	} else if err != nil {
		return grant{}, fmt.Errorf("find integration: %w", err)
	}
	settings, own := stored.Settings.V, stored.Limits.V
	switch status := statusOf(stored.Decision, settings.Open); {
	case !stored.Asked:
		return grant{}, refuseIntegration(name, "it has not asked to").Then("Ask with `ghosty integrations use %s`, or the use_integration tool.", name)
	case status == api.ConnectionPending:
		return grant{}, refuseIntegration(name, "the request is waiting for approval").Then("Ask a workspace admin to approve it in the console.")
	case status != api.ConnectionApproved:
		return grant{}, refuseIntegration(name, "an admin "+string(status)+" it").Then("Talk to a workspace admin, then ask again with `ghosty integrations use %s`.", name)
	case g.testing() && settings.Testing == api.TestingOff:
		return grant{}, refuseIntegration(name, "previews and ghosty dev do not get it").
			Then("Try it in the live app, or ask a workspace admin to allow that or to add a test credential.")
	case settings.Private && stored.PrivateAllowedBy == "":
		return grant{}, refuseIntegration(name, "its private address has not been allowed").Then("Ask the server's administrator to allow it in the console, under Private addresses.")
	}

	found := grant{Integration: stored.Integration, limits: own, sealed: stored.Credential, use: g.useKey(stored.ID)}
	found.preset, _ = findPreset(settings.Preset)
	found.limits.DailyCalls = cmp.Or(own.DailyCalls, settings.DailyCalls)
	if len(own.Methods) == 0 {
		found.limits.Methods = settings.Methods
	}
	if len(own.Paths) == 0 {
		found.limits.Paths = settings.Paths
	}
	if g.testing() && settings.Testing == api.TestingSeparate {
		found.sealed = stored.TestCredential
	}
	return found, nil
}

// covers checks a method, and an address below the integration's own.
func (g grant) covers(method string, below *url.URL) error {
	limits := g.limits
	if len(limits.Methods) > 0 && (!slices.Contains(limits.Methods, method) || overridesMethod(below)) {
		return refuseIntegration(g.Name, "its grant covers only the methods "+strings.Join(limits.Methods, ", ")).Then("Stay within those, or ask a workspace admin to widen the grant.")
	}
	if len(limits.Paths) > 0 && !pathprefix.MatchAny(limits.Paths, below) {
		return refuseIntegration(g.Name, "its grant covers only the paths "+strings.Join(limits.Paths, ", ")).Then("Stay within those, or ask a workspace admin to widen the grant.")
	}
	return nil
}

// overridesMethod reports whether a query asks a framework to treat the call as another method.
func overridesMethod(address *url.URL) bool {
	query := address.Query()
	return query.Has("_method") || query.Has("$httpMethod")
}

// watch returns a context that ends when the caller could no longer make the same call.
// The watch begins first, so that no revocation falls between it and the check.
func (g *gateway) watch(ctx context.Context, name string, check func(grant) error) (context.Context, context.CancelFunc, grant, error) {
	admit := func(ctx context.Context) (grant, error) {
		found, err := g.grant(ctx, name)
		if err == nil {
			err = check(found)
		}
		return found, err
	}
	watched, stop := g.Registry.Watch(ctx, func(ctx context.Context) error {
		_, err := admit(ctx)
		return err
	})
	found, err := admit(ctx)
	return watched, stop, found, err
}

var errClosedAddress = errors.New("the outbound policy forbids the address")

// dialer applies the outbound policy after a name is resolved, and before any packet is sent.
func (s *Service) dialer(private bool) *net.Dialer {
	return &net.Dialer{Timeout: 15 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		if resolved, err := netip.ParseAddrPort(address); err != nil || !s.Permits(resolved.Addr(), private) {
			return errClosedAddress
		}
		return nil
	}}
}

// unreachable explains a failed call. The reason must be free of the credential.
func (g grant) unreachable(err error, reason string) *api.Error {
	switch {
	case errors.Is(err, errClosedAddress) && g.Settings.V.Private:
		return api.Errorf(api.CodeAppUnavailable, "The address of the integration %s is the server's own, or another that stays closed.", g.Name).
			Then("Ask a workspace admin to correct it.")
	case errors.Is(err, errClosedAddress):
		return api.Errorf(api.CodeAppUnavailable, "The address of the integration %s leads to a private network.", g.Name).
			Then("Ask a workspace admin to mark it as private. The server's administrator can then allow it.")
	}
	return api.Errorf(api.CodeAppUnavailable, "The integration %s did not answer: %.300s.", g.Name, reason).
		Then("Try again. If it keeps failing, ask a workspace admin to check its address and credential.")
}
