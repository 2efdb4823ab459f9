package routing

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/appport"
	"github.com/ghosty/ghosty/internal/forward"
	"github.com/ghosty/ghosty/internal/platform/infra/access"
	"github.com/ghosty/ghosty/internal/platform/infra/pathprefix"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const probeTimeout = 20 * time.Second

func (p *webProcess) healthPath() string { return cmp.Or(p.Config().HealthCheck, "/") }

// probe runs the health check on a port.
func (p *webProcess) probe(ctx context.Context, port int) appport.Answer {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	status := p.ask(ctx, port, http.Header{})
	healthy := status/100 == 2 || p.Config().HealthCheck == "" && status != 0 && status < http.StatusInternalServerError
	return appport.Answer{Port: port, Status: status, Healthy: healthy}
}

func (p *webProcess) Stalled() time.Duration { return p.proxy.Stall.Duration() }

func (p *webProcess) Healthy(ctx context.Context) bool {
	healthy := p.probe(ctx, p.port).Healthy
	if healthy {
		p.proxy.Stall.Reset()
	}
	return healthy
}

// isStrict finds out once whether a full HTTP server, which skips a body that its app leaves unread, is in front of the app.
// Node's and Go's refuse an unknown expectation by themselves, where a hand-written one takes this for a health check.
func (p *webProcess) isStrict(ctx context.Context) bool {
	if p.expectStatus.Load() == 0 {
		p.expectStatus.CompareAndSwap(0, int32(p.ask(ctx, p.port, http.Header{"Expect": {"nothing"}})))
	}
	return p.expectStatus.Load() == http.StatusExpectationFailed
}

// ask requests the health check's path as the edge would for a visitor. It returns the status, or 0 if there was no answer.
func (p *webProcess) ask(ctx context.Context, port int, header http.Header) int {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.site.Route().URL+p.healthPath(), nil)
	if err != nil {
		return 0
	}
	request.Header = header
	header.Set("User-Agent", "ghosty-health-check")
	header.Set("Accept", "text/html,*/*")
	forward.Prepare(request, request.URL.Scheme, "127.0.0.1")
	if !p.isPublic(request.URL) {
		p.identify(ctx, header)
	}
	transport := &http.Transport{
		DisableKeepAlives: true, MaxResponseHeaderBytes: 1 << 20,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return p.process.Dial(ctx, port) },
	}
	request.URL.Scheme = "http"
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0
	}
	// Hanging up on a page half sent makes some servers log an error. The check need not wait for the rest.
	if response.ContentLength >= 0 {
		io.CopyN(io.Discard, response.Body, 1<<20)
	}
	response.Body.Close()
	return response.StatusCode
}

// isPublic reports whether visitors who are not signed in reach an address, or will once a new version's config holds.
func (p *webProcess) isPublic(address *url.URL) bool {
	route := p.site.Route()
	who, paths := route.Access, route.PublicPaths
	if kind := p.Deploy.Kind; p.deployLog != nil && route.Preview == "" && (kind == api.KindCode || kind == api.KindRedeploy) {
		who, paths = p.Config().Access, p.Config().PublicPaths
	}
	return who == appconfig.AccessPublic || pathprefix.MatchAny(paths, address)
}

// identify names whoever deployed the version, or else the app's owner. Many apps store each visitor, so it is never an invented person.
func (p *webProcess) identify(ctx context.Context, header http.Header) {
	db := p.site.sites.DB
	as := func(person store.Person, err error) bool {
		if err != nil {
			return false
		}
		role, allowed, _ := access.Visitor(ctx, db, p.Deploy.AppID, person.ID)
		if allowed {
			forward.NewIdentity(person.ID, person.Email, person.Name, role).Add(header)
		}
		return allowed
	}
	if as(db.PersonByEmail(ctx, p.Deploy.Email)) {
		return
	}
	if app, err := db.App(ctx, p.Deploy.AppID); err == nil {
		as(db.Person(ctx, app.OwnerID))
	}
}
