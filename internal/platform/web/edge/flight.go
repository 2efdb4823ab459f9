package edge

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/features/traffic"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/pathprefix"
)

// flight is one request to an app. As its ResponseWriter, it records the request when the answer begins.
type flight struct {
	http.ResponseWriter
	traffic *traffic.Service
	record  traffic.Request

	site    *routing.Site
	host    string
	address *url.URL
	// visit is nil unless the app is told who is signed in.
	visit *visit
	// changes is the count of changes of access before the request was admitted.
	changes uint64
	cut     context.CancelFunc
	// stopping is set for a GET, and stopWatching once its answer turns out to be an event stream.
	stopping     context.Context
	stopWatching func() bool
}

func (f *flight) answered(status int) {
	if f.record.Status == 0 {
		f.record.Status = status
		f.traffic.Record(f.site, f.record)
	}
}

func (f *flight) WriteHeader(status int) {
	f.answered(status)
	if f.visit != nil && f.site.Route().Access != appconfig.AccessPublic {
		// The app does not know that it is private, and a cache in front of the server would give its pages to anyone.
		header := f.Header()
		header["Cache-Control"] = append(slices.Clip(header["Cache-Control"]), "private")
		// A CDN obeys these in place of Cache-Control.
		delete(header, "Cdn-Cache-Control")
		delete(header, "Cloudflare-Cdn-Cache-Control")
		delete(header, "Surrogate-Control")
	}
	if f.stopping != nil && strings.HasPrefix(f.Header().Get("Content-Type"), "text/event-stream") {
		// It would never finish, and so hold up a restart for everyone. Its reader connects again by itself.
		f.stopWatching = context.AfterFunc(f.stopping, f.cut)
	}
	f.ResponseWriter.WriteHeader(status)
}

func (f *flight) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(f.ResponseWriter).Hijack()
	if err == nil {
		f.answered(http.StatusSwitchingProtocols)
	}
	return conn, buffered, err
}

// ReadFrom lets the kernel send a file by itself.
func (f *flight) ReadFrom(content io.Reader) (int64, error) {
	return io.Copy(f.ResponseWriter, content)
}

// Unwrap is for http.ResponseController.
func (f *flight) Unwrap() http.ResponseWriter { return f.ResponseWriter }

// flights holds the admitted requests that have not ended. Any of them may be a stream that stays open for days.
type flights struct {
	mu   sync.Mutex
	open map[*flight]struct{}
	// reviewing is set while a review is due, for the sign-ins that end by expiring.
	reviewing bool
}

const reviewEvery = time.Minute

// track returns a context that ends when the flight's access does. The caller calls untrack when the request has ended.
func (e *Edge) track(ctx context.Context, f *flight) context.Context {
	ctx, f.cut = context.WithCancel(ctx)
	if f.record.Method == http.MethodGet {
		f.stopping = e.Stopping
	}
	e.flights.mu.Lock()
	if e.flights.open == nil {
		e.flights.open = map[*flight]struct{}{}
	}
	e.flights.open[f] = struct{}{}
	if !e.flights.reviewing {
		e.flights.reviewing = true
		time.AfterFunc(reviewEvery, e.reviewWhileBusy)
	}
	e.flights.mu.Unlock()

	if e.visits.changes.Load() != f.changes {
		e.review(f)
	}
	return ctx
}

func (e *Edge) untrack(f *flight) {
	e.flights.mu.Lock()
	delete(e.flights.open, f)
	e.flights.mu.Unlock()
	if f.stopWatching != nil {
		f.stopWatching()
	}
	f.cut()
}

// accessChanged takes the id of the one app that is affected, or nothing.
func (e *Edge) accessChanged(appID string) {
	e.visits.forget(appID)
	e.reviewAll(appID)
}

func (e *Edge) reviewWhileBusy() {
	e.reviewAll("")
	e.flights.mu.Lock()
	defer e.flights.mu.Unlock()
	if e.flights.reviewing = len(e.flights.open) > 0; e.flights.reviewing {
		time.AfterFunc(reviewEvery, e.reviewWhileBusy)
	}
}

func (e *Edge) reviewAll(appID string) {
	var affected []*flight
	e.flights.mu.Lock()
	for f := range e.flights.open {
		if appID == "" || f.site.Route().AppID == appID {
			affected = append(affected, f)
		}
	}
	e.flights.mu.Unlock()
	for _, f := range affected {
		e.review(f)
	}
}

// review cuts a flight unless it would be admitted now, as the same person in the same role.
func (e *Edge) review(f *flight) {
	route := f.site.Route()
	admitted := route.Access == appconfig.AccessPublic || pathprefix.MatchAny(route.PublicPaths, f.address)
	if f.visit != nil {
		current, _ := e.visits.find(context.Background(), f.visit.token)
		admitted = current != nil && current.identity.Role == f.visit.identity.Role
	}
	if !admitted || e.Sites.ByHost(f.host) != f.site {
		f.cut()
	}
}
