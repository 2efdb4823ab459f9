// Package serving keeps apps answering: it routes a host to its version, wakes it for a request, lets it sleep
// when idle, restarts it after a crash, and moves traffic to a new version without failing a request.
package serving

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/features/secrets"
	"github.com/ghosty/ghosty/internal/platform/infra/access"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Options are what serving needs.
type Options struct {
	DB      *store.Store
	Names   hosts.Names
	Runner  runner.Runner
	Logs    *logs.Store
	Secrets *secrets.Store

	// SleepAfter is how long an app runs without a request.
	SleepAfter time.Duration
	// StartTimeout is how long an app has to become healthy.
	StartTimeout time.Duration
	// MemoryBudget is how many bytes all awake apps may use together.
	MemoryBudget int64
	// StartsAtOnce is how many apps may be starting at a time.
	StartsAtOnce int
	// CrashLoop hears of a live version that keeps crashing, and must not block. It may be nil.
	CrashLoop func(appID, deployID, cause string)
}

// Route is what the edge must know of a site. It is never changed, only replaced.
type Route struct {
	AppID, App             string
	WorkspaceID, Workspace string
	// Preview is empty for the live app.
	Preview string
	URL     string
	// Access and PublicPaths are what holds now, after the workspace's policy. A preview is never public.
	Access      appconfig.Access
	PublicPaths []string
}

// Sites is the table of every address that the server answers on for apps. It follows the store.
type Sites struct {
	Options
	providers []Provider
	starts    *startQueue

	// ctx ends with Close. Waking and draining run under it, not under the request that caused them.
	ctx    context.Context
	cancel context.CancelFunc

	// loading is held from reading the store until the table agrees with what was read.
	loading sync.Mutex

	mu        sync.RWMutex
	byHost    map[string]*Site
	byKey     map[store.EnvironmentKey]*Site
	instances map[*Instance]struct{}
	// domains maps each custom domain to its app's live site.
	domains map[string]store.EnvironmentKey

	others others
}

// New returns an empty table. Add its providers, then call Load.
func New(options Options) *Sites {
	s := &Sites{
		Options: options,
		byHost:  map[string]*Site{}, byKey: map[store.EnvironmentKey]*Site{}, instances: map[*Instance]struct{}{},
		domains: map[string]store.EnvironmentKey{}, others: others{due: make(chan struct{}, 1)},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.starts = newStartQueue(s)
	return s
}

// Load reads every route, starts the apps that never sleep, and from then on follows changes.
func (s *Sites) Load(ctx context.Context) error {
	s.DB.Follow(s.ctx, store.TopicApp, s.Reload)
	return s.Reload(ctx, "")
}

// Reload makes the table agree with the store, for one app or for all.
func (s *Sites) Reload(ctx context.Context, appID string) error {
	s.loading.Lock()
	defer s.loading.Unlock()
	rows, err := s.DB.Sites(ctx, appID)
	if err != nil {
		return fmt.Errorf("list routes: %w", err)
	}
	s.apply(appID, rows, nil)
	return s.loadDomains(ctx, appID)
}

// apply installs rows as all of an app's sites, or as everyone's. It reports whether a site took ready to serve.
func (s *Sites) apply(appID string, rows []store.Site, ready *Instance) (taken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()

	current := make(map[store.EnvironmentKey]bool, len(rows))
	for _, row := range rows {
		key := store.EnvironmentKey{AppID: row.ID, Preview: row.Preview}
		current[key] = true
		site := s.byKey[key]
		if site == nil {
			site = &Site{sites: s, key: key, host: s.Names.Host(row.Workspace, row.Name, row.Preview)}
			s.byKey[key], s.byHost[site.host] = site, site
		}
		if site.update(s.route(row), row, ready) {
			taken = true
		}
	}
	for key, site := range s.byKey {
		if current[key] || appID != "" && key.AppID != appID {
			continue
		}
		delete(s.byKey, key)
		if s.byHost[site.host] == site { // A new app of the same name may have the host already.
			delete(s.byHost, site.host)
		}
		site.remove()
	}
	return taken
}

func (s *Sites) route(row store.Site) *Route {
	route := &Route{
		AppID: row.ID, App: row.Name, WorkspaceID: row.WorkspaceID, Workspace: row.Workspace,
		Preview: row.Preview, URL: s.Names.App(row.Workspace, row.Name, row.Preview), Access: row.PrivateAccess,
	}
	if row.Preview == "" && row.DeployID != "" {
		exposure := access.ExposureOf(row.App, row.PublicPolicy)
		route.Access, route.PublicPaths = exposure.Access, exposure.PublicPaths
	}
	return route
}

// Switch moves a site's traffic to a healthy instance, once record has stored that in the same transaction.
// The version it replaces finishes its requests, and then stops.
func (s *Sites) Switch(ctx context.Context, instance *Instance, record func(q *store.Queries) error) error {
	version := instance.version
	environment := store.Environment{
		EnvironmentKey: version.Key(), DeployID: version.Deploy.ID, DeployedAt: store.Now(),
		Secrets: s.Secrets.Pin(version.Key(), version.Secrets), Port: instance.port,
		AlwaysOn: version.Config().AlwaysOn && version.Deploy.Preview == "", Static: instance.process == nil,
	}

	// A commit that reports an error may have been stored all the same.
	defer s.DB.Notify(store.TopicApp, environment.AppID)
	s.loading.Lock()
	defer s.loading.Unlock()
	var rows []store.Site
	err := s.DB.Tx(ctx, func(q *store.Queries) (err error) {
		if err := record(q); err != nil {
			return err
		}
		if err := q.SwitchEnvironment(ctx, environment); err != nil {
			return err
		}
		rows, err = q.Sites(ctx, environment.AppID)
		return err
	})
	if err != nil {
		return err
	}
	instance.output.Promote()
	if !s.apply(environment.AppID, rows, instance) {
		go instance.Stop() // The data was replaced while it started. The version starts again on the new.
	}
	return nil
}

// ByHost takes a host name in lower case, without a port. It returns nil if nothing is served there.
func (s *Sites) ByHost(host string) *Site {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if site := s.byHost[host]; site != nil {
		return site
	}
	return s.byKey[s.domains[host]]
}

// Find returns an app's live site or one of its previews, or nil.
func (s *Sites) Find(appID, preview string) *Site {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byKey[store.EnvironmentKey{AppID: appID, Preview: preview}]
}

// All lists every site.
func (s *Sites) All() []*Site {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.byKey))
}

// WithProcesses lists the sites that have a process, which a sleeping or static one has not. A site may come twice.
func (s *Sites) WithProcesses() (sites []*Site) {
	for _, instance := range s.running() {
		if instance.process != nil {
			sites = append(sites, instance.site)
		}
	}
	return sites
}

// LayersInUse lists the layers of an app's instances, including those that are starting or draining.
func (s *Sites) LayersInUse(appID string) (layers []string) {
	for _, instance := range s.running() {
		if instance.version.Deploy.AppID == appID {
			layers = append(layers, instance.version.Release().Layers...)
		}
	}
	return layers
}

// StopWhere ends at once every instance of the environments that match, and waits for them.
func (s *Sites) StopWhere(match func(store.EnvironmentKey) bool) {
	var stopping sync.WaitGroup
	for _, instance := range s.running() {
		if match(instance.version.Key()) {
			stopping.Go(instance.Stop)
		}
	}
	stopping.Wait()
}

// Close stops every app.
func (s *Sites) Close() {
	s.cancel()
	s.StopWhere(func(store.EnvironmentKey) bool { return true })
}

func (s *Sites) running() []*Instance {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.instances))
}

func (s *Sites) track(instance *Instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.instances[instance] = struct{}{}
}

func (s *Sites) forget(instance *Instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.instances, instance)
}

// Note adds a line of the platform's own to an app's log.
func (s *Sites) Note(key store.EnvironmentKey, text string) {
	s.Logs.Note(logs.Output(key.AppID, key.Preview), text)
}
