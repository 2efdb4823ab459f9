package connections

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/time/rate"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/forward"
	"github.com/ghosty/ghosty/internal/platform/hosting/proxy"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/pathprefix"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// maxConnections keeps one app from using up the server's descriptors. Further connections wait their turn.
const maxConnections = 512

// gateway answers one process's calls to GHOSTY_CONNECT_URL.
type gateway struct {
	*Service
	caller store.EnvironmentKey
	// notes keeps an app that retries a refused call from filling its own log.
	notes rate.Sometimes
}

// Provide is the routing.Provider of GHOSTY_CONNECT_URL.
func (s *Service) Provide(_ context.Context, version routing.Version, spec *runner.Spec) error {
	spec.Services = append(spec.Services, runner.Service{
		Env: func(address string) []string { return []string{"GHOSTY_CONNECT_URL=http://" + address} },
		Serve: func(listener net.Listener) {
			server := &http.Server{
				Handler:           &gateway{Service: s, caller: version.Key(), notes: rate.Sometimes{First: 3, Interval: 10 * time.Second}},
				ReadHeaderTimeout: 20 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
				ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
			}
			defer server.Close()
			server.Serve(netutil.LimitListener(listener, maxConnections))
		},
	})
	return nil
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	failure := ops.Public(r.Context(), "call a capability", g.pass(w, r))
	if failure == nil {
		return
	}
	label := string(failure.Code) + ": "
	if parts := splitCall(r); failure.Code == api.CodeConnectionNotApproved {
		label = logs.RefusedCallLabel(parts[0], parts[1])
	}
	g.notes.Do(func() {
		g.Logs.Note(logs.Output(g.caller.AppID, g.caller.Preview), label+failure.Message+" "+failure.Next)
	})
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(failure.Code.Status())
	json.NewEncoder(w).Encode(failure)
}

// splitCall returns the app, the capability and the rest of a call's path, as far as it has them.
func splitCall(r *http.Request) []string {
	return strings.SplitN(strings.TrimPrefix(forward.Path(r.URL), "/"), "/", 3)
}

// pass sends a call to /<app>/<capability>/rest on to the capability's path. It returns an error only if nothing was written.
func (g *gateway) pass(w http.ResponseWriter, r *http.Request) error {
	parts := splitCall(r)
	if len(parts) < 2 || appconfig.CheckName(parts[0]) != nil || appconfig.CheckIdentifier(parts[1]) != nil {
		return api.Errorf(api.CodeNotFound, "That address names no capability.").Then("Call $GHOSTY_CONNECT_URL/<app>/<capability>.")
	}
	// The watch begins first, so that no revocation falls between it and the check.
	ctx, stop := g.Registry.Watch(r.Context(), func(ctx context.Context) error {
		_, err := g.granted(ctx, parts[0], parts[1])
		return err
	})
	defer stop()
	connection, err := g.granted(r.Context(), parts[0], parts[1])
	if err != nil {
		return err
	}
	site, err := g.findSite(connection)
	if err != nil {
		return err
	}

	prefix := connection.TargetConfig.V.Capabilities[connection.Capability].Path
	path := (&url.URL{Path: prefix}).EscapedPath()
	if len(parts) == 3 {
		path = strings.TrimSuffix(path, "/") + "/" + parts[2]
	}
	address, err := url.Parse(site.Route().URL + path)
	if err != nil || !pathprefix.Match(prefix, address) {
		return api.Errorf(api.CodeNoAccess, "That path leads outside the capability %s of %s.", connection.Capability, connection.Target).
			Then("Use a path with no .. or backslash in it, and encode it only once.")
	}
	address.RawQuery = r.URL.RawQuery

	call := r.WithContext(ctx)
	call.URL, call.Host = address, address.Host
	if err := g.Send(w, call, site, "X-Ghosty-Caller-App", connection.Caller); errors.Is(err, proxy.ErrIncomplete) {
		panic(http.ErrAbortHandler)
	} else if err != nil {
		return api.Errorf(api.CodeAppUnavailable, "The app %s did not answer.", connection.Target).Then("Try again. If it keeps failing, tell its owner.")
	}
	return nil
}

// granted reads the store on every call, so that a decision holds from the next one.
func (g *gateway) granted(ctx context.Context, target, capability string) (store.Connection, error) {
	connection, err := g.DB.ConnectionTo(ctx, g.caller.AppID, target, capability)
	refuse := func(why string) *api.Error {
		return api.Errorf(api.CodeConnectionNotApproved, "This app may not call the capability %s of %s: %s.", capability, target, why)
	}
	if errors.Is(err, store.ErrNotFound) {
		return connection, refuse("it has not asked to").Then("Ask with `ghosty connect %s %s`, or the connect_app tool.", target, capability)
	} else if err != nil {
		return connection, fmt.Errorf("find connection: %w", err)
	}
	if _, offered := connection.TargetConfig.V.Capabilities[capability]; !offered {
		return connection, refuse("that app no longer offers it").Then("See what it offers with `ghosty apps`.")
	}
	switch status := status(connection); status {
	case api.ConnectionApproved:
		return connection, nil
	case api.ConnectionPending:
		return connection, refuse("the request is waiting for approval").Then("Ask a workspace admin to approve it in the console.")
	default:
		return connection, refuse("an admin "+string(status)+" it").Then("Talk to a workspace admin, then ask again with `ghosty connect %s %s`.", target, capability)
	}
}

// findSite gives the live app the target's live version, and a preview the target's preview of the same name.
func (g *gateway) findSite(connection store.Connection) (*routing.Site, error) {
	if site := g.Sites.Find(connection.TargetID, g.caller.Preview); site != nil {
		return site, nil
	}
	return nil, api.Errorf(api.CodeConnectionNotApproved, "A preview may not call the capability %s of %s: it does not reach another app's live data.", connection.Capability, connection.Target).
		Then("Run `ghosty preview %s` in the folder of %s, and calls go to that preview.", g.caller.Preview, connection.Target)
}
