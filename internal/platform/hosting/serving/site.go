package serving

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// The reasons that a request finds no app to answer it.
var (
	ErrNotDeployed = errors.New("the app has not been deployed")
	ErrFailing     = errors.New("the app does not start")
	ErrBusy        = errors.New("the server has no room to wake the app")
)

// Site is one address: an app's live version, or one of its previews.
type Site struct {
	sites *Sites
	key   store.EnvironmentKey
	host  string
	route atomic.Pointer[Route]

	// mu guards the rest. A request picks its instance and is counted in flight under it, so an instance
	// that has been swapped out gets no further request.
	mu       sync.Mutex
	deployID string
	// generation is that of the environment's data.
	generation int
	alwaysOn   bool
	static     bool
	// current is nil while the app sleeps.
	current *Instance
	waking  *waking
	// paused is closed when a pause ends.
	paused   chan struct{}
	lastUsed time.Time
	crashes  store.Crashes
	// timer puts a running app to sleep, or restarts a crashed one.
	timer *time.Timer
}

// Route returns the site's current route.
func (s *Site) Route() *Route { return s.route.Load() }

// Key names the site's environment.
func (s *Site) Key() store.EnvironmentKey { return s.key }

// Serve passes a request to the app, waking it first if it sleeps. It returns an error only if nothing was written.
func (s *Site) Serve(w http.ResponseWriter, r *http.Request) error {
	instance, err := s.acquire(r.Context())
	if err != nil {
		return err
	}
	defer s.release(instance)
	return instance.serve(w, r)
}

func (s *Site) acquire(ctx context.Context) (*Instance, error) {
	for {
		s.mu.Lock()
		if instance := s.current; instance != nil {
			instance.requests.Add(1)
			instance.inFlight++
			s.mu.Unlock()
			return instance, nil
		}
		s.lastUsed = time.Now()
		wait, err := s.wake()
		s.mu.Unlock()
		if err != nil {
			return nil, err
		}
		select {
		case <-wait.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if wait.err != nil {
			return nil, wait.err
		}
	}
}

func (s *Site) release(instance *Instance) {
	s.mu.Lock()
	instance.inFlight--
	s.lastUsed = time.Now()
	s.mu.Unlock()
	instance.requests.Done()
}

// Memory is how many bytes the app uses now.
func (s *Site) Memory() int64 {
	s.mu.Lock()
	instance := s.current
	s.mu.Unlock()
	return instance.memory()
}

// update brings the site in line with its row. If the row names a new deploy or new data, ready serves it if it
// was started for just those, or else the site starts asleep. It reports whether the site took ready.
func (s *Site) update(route *Route, row store.Site, ready *Instance) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.route.Store(route)
	if row.DeployID == s.deployID && row.Generation == s.generation {
		return false
	}
	s.deployID, s.generation, s.alwaysOn, s.static = row.DeployID, row.Generation, row.AlwaysOn, row.Static
	s.crashes, s.lastUsed = store.Crashes{}, time.Now()
	if ready != nil && (ready.version.Deploy.ID != row.DeployID || ready.generation != row.Generation) {
		ready = nil
	}
	s.replace(ready)
	if ready == nil && s.alwaysOn {
		s.wake()
	}
	return ready != nil
}

func (s *Site) remove() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deployID, s.alwaysOn = "", false
	s.replace(nil)
}

// replace makes next the instance that gets requests, and retires the one before. The caller holds mu.
func (s *Site) replace(next *Instance) {
	if s.waking != nil {
		s.waking.cancel()
		s.waking = nil
	}
	if s.current != nil {
		go s.current.retire()
	}
	s.current = next
	s.sites.stateChanged()
	if next != nil {
		go s.watch(next)
		s.after(s.sites.SleepAfter, s.sleepIfIdle)
	}
}

// after sets the site's one timer. The caller holds mu, and so will then.
func (s *Site) after(delay time.Duration, then func()) {
	if s.timer != nil {
		s.timer.Stop()
	}
	s.timer = time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		then()
	})
}
