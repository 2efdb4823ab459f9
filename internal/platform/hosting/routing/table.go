package routing

import (
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/ghosty/ghosty/internal/forward"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Table holds every address that the server answers on for apps. Sites fills it.
// It is made first, so that what is given to apps, such as their way to each other, can look sites up.
type Table struct {
	mu     sync.RWMutex
	byHost map[string]*Site
	byKey  map[store.EnvironmentKey]*Site
	// domains maps a site's other hosts to it: custom domains, and those from before a rename.
	domains map[string]store.EnvironmentKey
}

// NewTable returns an empty table.
func NewTable() *Table {
	return &Table{byHost: map[string]*Site{}, byKey: map[store.EnvironmentKey]*Site{}, domains: map[string]store.EnvironmentKey{}}
}

// ByHost takes a host name in lower case, without a port. It returns nil if nothing is served there.
func (t *Table) ByHost(host string) *Site {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if site := t.byHost[host]; site != nil {
		return site
	}
	return t.byKey[t.domains[host]]
}

// Find returns an app's live site or one of its previews, or nil.
func (t *Table) Find(appID, preview string) *Site {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byKey[store.EnvironmentKey{AppID: appID, Preview: preview}]
}

// All lists every site.
func (t *Table) All() []*Site {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.Collect(maps.Values(t.byKey))
}

// Hosts lists every host name that has a site.
func (t *Table) Hosts() []string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(t.byHost)), maps.Keys(t.domains))
}

// Sender sends a request that starts inside the platform to a site, with a header that says who makes it.
// It returns an error only if nothing was written.
type Sender func(w http.ResponseWriter, r *http.Request, site *Site, header, caller string) error

// ServeAs answers a request to a site as if it came from the browser of someone who has been let in,
// and tells the app which assistant acts for them. Its errors are those of Site.Serve.
type ServeAs func(w http.ResponseWriter, r *http.Request, site *Site, identity forward.Identity, assistant string) error
