package serving

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/store"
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
	alwaysOn bool
	static   bool
	// current is nil while the app sleeps.
	current *Instance
	waking  *waking
	// paused is closed when a pause ends.
	paused   chan struct{}
	lastUsed time.Time
	crashes  crashes
	// timer puts a running app to sleep, or restarts a crashed one.
	timer *time.Timer
}

// State is what a site is doing.
type State struct {
	Status   api.AppStatus
	DeployID string
	Static   bool
	// Crash is the last time this version ended by itself or would not start, at CrashedAt. Crashes counts those in a row.
	Crash     *store.Failure
	CrashedAt time.Time
	Crashes   int
}

// Route returns the site's current route.
func (s *Site) Route() *Route { return s.route.Load() }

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

// State tells what the site is doing, without waking it.
func (s *Site) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := State{
		Status: api.AppSleeping, DeployID: s.deployID, Static: s.static,
		Crash: s.crashes.last, CrashedAt: s.crashes.at, Crashes: s.crashes.inARow,
	}
	switch {
	case s.deployID == "":
		state.Status = api.AppNotDeployed
	case s.crashes.failing(s.current):
		state.Status = api.AppFailing
	case s.current != nil, s.static:
		state.Status = api.AppRunning
	}
	return state
}

// Healthy wakes the app if it sleeps, and reports whether it passes its health check.
func (s *Site) Healthy(ctx context.Context) bool {
	if s.State().Status == api.AppFailing {
		return false
	}
	instance, err := s.acquire(ctx)
	if err != nil {
		return false
	}
	defer s.release(instance)
	return instance.process == nil || instance.probe(ctx, instance.port).healthy
}

// Memory is how many bytes the app uses now.
func (s *Site) Memory() int64 {
	s.mu.Lock()
	instance := s.current
	s.mu.Unlock()
	return instance.memory()
}

// Pause stops the app, runs work while requests wait, and then lets them wake it.
func (s *Site) Pause(ctx context.Context, work func() error) error {
	paused := make(chan struct{})
	for {
		s.mu.Lock()
		other := s.paused
		if other == nil {
			break
		}
		s.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	s.paused = paused
	instance, wake := s.current, s.waking
	s.replace(nil)
	s.mu.Unlock()
	defer s.resume()

	if wake != nil {
		<-wake.done
	}
	if instance != nil {
		instance.drain(stopGrace)
	}
	s.sites.StopWhere(func(key store.EnvironmentKey) bool { return key == s.key })
	defer s.sites.DB.Notify(store.TopicPause, s.host)
	return work()
}

// pausedElsewhere lets go of an instance that started before another server's pause, and so has the old data.
func (s *Sites) pausedElsewhere(host string) {
	site := s.ByHost(host)
	if site == nil {
		return
	}
	site.mu.Lock()
	defer site.mu.Unlock()
	site.replace(nil)
	if site.alwaysOn {
		site.wake()
	}
}

func (s *Site) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.paused)
	s.paused, s.crashes = nil, crashes{}
	if s.alwaysOn {
		s.wake()
	}
}

// update brings the site in line with its row. If the row names a new deploy, ready serves it, or else it starts asleep.
func (s *Site) update(route *Route, row store.Site, ready *Instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.route.Store(route)
	if row.DeployID == s.deployID {
		return
	}
	s.deployID, s.alwaysOn, s.static = row.DeployID, row.AlwaysOn, row.Static
	s.crashes, s.lastUsed = crashes{}, time.Now()
	if ready != nil && ready.version.Deploy.ID != row.DeployID {
		ready = nil
	}
	s.replace(ready)
	if ready == nil && s.alwaysOn {
		s.wake()
	}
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

func (s *Site) sleepIfIdle() {
	if s.current == nil || s.alwaysOn {
		return
	}
	idle := time.Since(s.lastUsed)
	if s.current.inFlight > 0 {
		idle = 0
	}
	if idle < s.sites.SleepAfter {
		s.after(s.sites.SleepAfter-idle, s.sleepIfIdle)
		return
	}
	s.sleep()
}

// sleep lets go of an instance that is well. The caller holds mu.
func (s *Site) sleep() {
	s.crashes.inARow = 0
	s.replace(nil)
}
