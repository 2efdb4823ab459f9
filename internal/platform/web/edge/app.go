package edge

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/forward"
	"github.com/ghosty/ghosty/internal/platform/features/traffic"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/pathprefix"
	"github.com/ghosty/ghosty/internal/proxy"
)

func (e *Edge) serveApp(w http.ResponseWriter, r *http.Request, host string) {
	switch r.URL.Path {
	case enterPath:
		e.enter(w, r, host)
		return
	case signInPath:
		e.sendToConsole(w, r, host, r.URL.Query().Get("to"))
		return
	}
	changes := e.sessions.changes.Load()
	site := e.Sites.ByHost(host)
	if site == nil {
		e.refuse(w, r, host)
		return
	}

	q := &request{
		ResponseWriter: w, traffic: e.Traffic, site: site, host: host, address: r.URL, changes: changes,
		record: traffic.Request{Start: time.Now(), Method: r.Method, Path: r.URL.Path, ByEdge: true},
	}
	if !e.admit(q, r) {
		return
	}
	var identity forward.Identity
	if q.session != nil {
		identity = q.session.identity
	}
	if e.serveOwn(w, r, site, identity) {
		return
	}
	if webhook, found := webhookFor(site.Route().Webhooks, r); found {
		release, verified := e.verify(q, r, webhook)
		defer release()
		if !verified {
			return
		}
	}
	e.pass(q, r)
}

// admit decides whether a request reaches the app, and as whom. If not, it has been answered.
func (e *Edge) admit(q *request, r *http.Request) bool {
	route := q.site.Route()
	if pathprefix.MatchAny(route.PublicPaths, r.URL) {
		return true
	}
	session, err := e.sessionOf(r, q.host, route)
	switch {
	case session != nil && !isForged(r, e.Names.Scheme):
		q.session = session
		return true
	case route.Access == appconfig.AccessPublic:
		return true
	case err != nil:
		fail(q, r, err)
	case session != nil:
		forgedPage.show(q, r)
	default:
		e.refuse(q, r, q.host)
	}
	return false
}

// isForged reports whether another origin is using the visitor's sign-in to write, to open a WebSocket, or to read
// from a script. Following a link from it is fine.
func isForged(r *http.Request, scheme string) bool {
	origin := r.Header["Origin"]
	if origin == nil && (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Header["Upgrade"] == nil {
		return false
	}
	if from := r.Header["Sec-Fetch-Site"]; from != nil {
		return from[0] != "same-origin" && from[0] != "none"
	}
	return origin != nil && !strings.EqualFold(origin[0], scheme+"://"+r.Host)
}

// refuse answers someone who is not signed in to a private app, or has come to an address that has no app.
func (e *Edge) refuse(w http.ResponseWriter, r *http.Request, host string) {
	if forward.IsNavigation(r) {
		e.sendToConsole(w, r, host, r.URL.RequestURI())
		return
	}
	// A scheme that browsers do not know, so that they ask for no password.
	w.Header().Set("WWW-Authenticate", "Ghosty")
	signInPage.show(w, r)
}

// pass answers an admitted request from its site.
func (e *Edge) pass(q *request, r *http.Request) {
	if q.site.Route().Paused {
		pausedPage.show(q, r)
		return
	}
	w := &compressor{request: q, allowed: mayCompress(r)}
	q.record.ByEdge = false
	var err error
	// Files need not know who asks, and hold no stream open.
	if !q.site.ServeFiles(w, r) {
		err = e.passToApp(q, w, r)
	}
	switch {
	case err == nil:
		w.finish()
	case errors.Is(err, proxy.ErrIncomplete):
		panic(http.ErrAbortHandler)
	default:
		q.record.ByEdge = true
		pageFor(err).show(q, r)
	}
}

// passToApp tells the app who asks, and lets it answer for as long as the request stays admitted.
func (e *Edge) passToApp(q *request, w http.ResponseWriter, r *http.Request) error {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	forward.Prepare(r, e.Names.Scheme, address)
	if q.session != nil {
		q.session.identity.Add(r.Header)
	}
	r = r.WithContext(e.track(r.Context(), q))
	defer e.untrack(q)

	if err := wakeForBrowser(q.site, r); err != nil {
		return err
	}
	return q.site.Serve(w, r)
}

const wakeWait = 10 * time.Second

// wakeForBrowser gives up after a while, so that a person sees a page that says to wait rather than a blank tab.
// The app goes on waking. Any other request waits for it in Serve.
func wakeForBrowser(site *routing.Site, r *http.Request) error {
	if !forward.IsNavigation(r) || site.Awake() {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(r.Context(), wakeWait, supervisor.ErrBusy)
	defer cancel()
	err := site.Wake(ctx)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
