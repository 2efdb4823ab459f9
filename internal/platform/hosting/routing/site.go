package routing

import (
	"context"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/access"
	"github.com/ghosty/ghosty/internal/platform/infra/pathprefix"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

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
	// Paused is set while the site serves nothing, although it has a version.
	Paused   bool
	Webhooks map[string]appconfig.Webhook
	// DeployID names the version that serves, if any does.
	DeployID string

	// generation is that of the environment's data.
	generation int
	static     bool
	// noPages is set if there is neither a web process nor a static site.
	noPages bool
	workers []string
}

// MayReachWebhook reports whether the app could take an address for one whose calls the edge has verified.
func (r *Route) MayReachWebhook(address *url.URL) bool {
	for path := range r.Webhooks {
		if pathprefix.MayReach(path, address) {
			return true
		}
	}
	return false
}

// Site is one address: an app's live version, or one of its previews.
type Site struct {
	sites   *Sites
	key     store.EnvironmentKey
	host    string
	service *supervisor.Service
	route   atomic.Pointer[Route]
	// standby is a new version that is healthy, until the store names it.
	standby atomic.Pointer[Instance]
	workers siteWorkers
}

func (s *Sites) newSite(key store.EnvironmentKey, host string) *Site {
	site := &Site{sites: s, key: key, host: host, workers: siteWorkers{changed: make(chan struct{}, 1)}}
	site.service = s.supervisor.NewService(supervisor.Hooks{
		Wake: site.startAgain, Changed: s.peers.changed, Crashed: site.crashed,
		Interrupted: site.interrupted, Stopped: site.stopped,
	})
	return site
}

// Route returns the site's current route.
func (s *Site) Route() *Route { return s.route.Load() }

// Key names the site's environment.
func (s *Site) Key() store.EnvironmentKey { return s.key }

// Memory is how many bytes the app and its workers use now.
func (s *Site) Memory() int64 {
	return s.service.Current().Memory() + s.workers.running.Load().memory()
}

// RunsWorkers reports whether this server is the one that runs the site's workers.
func (s *Site) RunsWorkers() bool { return s.workers.running.Load() != nil }

// Awake reports whether a request would be served without waiting.
func (s *Site) Awake() bool { return s.service.Current() != nil }

// Wake waits until the site is awake. If the context ends first, the site goes on waking.
func (s *Site) Wake(ctx context.Context) error {
	instance, err := s.service.Acquire(ctx)
	if err == nil {
		instance.Release()
	}
	return err
}

// Serve passes a request to the app, waking it first if it sleeps. With any error but proxy.ErrIncomplete, it wrote nothing.
func (s *Site) Serve(w http.ResponseWriter, r *http.Request) error {
	instance, err := s.service.Acquire(r.Context())
	if err != nil {
		return err
	}
	defer instance.Release()
	return backendOf(instance).serve(instance, w, r)
}

// ServeFiles answers a request if the site is static and awake. It never passes one to a process.
func (s *Site) ServeFiles(w http.ResponseWriter, r *http.Request) (served bool) {
	if !s.Route().static || !s.Awake() {
		return false
	}
	instance, err := s.service.Acquire(r.Context())
	if err != nil {
		return false
	}
	defer instance.Release()
	files, static := instance.Workload.(*staticSite)
	return static && files.serve(instance, w, r) == nil
}

// Restarter wakes the app, and returns a function that ends the very process that serves now, whatever it is doing.
// The reason continues "Stopped because".
func (s *Site) Restarter(ctx context.Context) (restart func(reason string), err error) {
	instance, err := s.service.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	instance.Release()
	return instance.Restart, nil
}

// Pause stops the app and its workers, stores a change of its data while requests wait, and then lets them wake it.
// Other servers start it again when they hear of the change.
func (s *Site) Pause(ctx context.Context, record func(q *store.Queries) error) error {
	lock, err := s.takeWorkerLock(ctx)
	if err != nil {
		return err
	}
	defer lock.release()
	return s.service.Pause("its data is being replaced. It starts again on the new data.", func() error {
		ctx := context.WithoutCancel(ctx)
		defer s.sites.DB.Notify(store.TopicApp, s.key.AppID)
		return s.sites.DB.Tx(ctx, func(q *store.Queries) error {
			if err := record(q); err != nil {
				return err
			}
			return q.NextGeneration(ctx, s.key)
		})
	})
}

// update brings the site in line with its row. Only one reload runs at a time.
func (s *Site) update(row store.Site) {
	route := &Route{
		AppID: row.ID, App: row.Name, WorkspaceID: row.WorkspaceID, Workspace: row.Workspace,
		Preview: row.Preview, URL: s.sites.Names.App(row.Workspace, row.Name, row.Preview), Access: row.PrivateAccess,
		DeployID: row.DeployID, generation: row.Generation, static: row.Static,
		noPages: row.Port == store.NoPort, workers: row.Workers.V,
	}
	if row.Preview == "" && row.DeployID != "" {
		exposure := access.ExposureOf(row.App, row.PublicPolicy)
		route.Access, route.PublicPaths = exposure.Access, exposure.PublicPaths
		route.Webhooks = row.Config.V.Webhooks
	}
	if row.PausedAt != 0 {
		route.Paused, route.DeployID, route.workers, row.DeployID = true, "", nil, ""
	}
	if before := s.route.Swap(route); before == nil || before.DeployID != row.DeployID || before.generation != row.Generation {
		s.service.Assign(row.DeployID, row.AlwaysOn, s.takeStandby(row))
	}
	s.followWorkers(len(route.workers) > 0)
}

// startAgain starts the version that the store says the site serves.
func (s *Site) startAgain(ctx context.Context) (*supervisor.Instance, error) {
	version, environment, err := s.sites.Serving(ctx, s.key)
	if err != nil {
		return nil, err
	}
	return s.start(ctx, version, environment, nil)
}
