package routing

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// A site's workers run only under its worker lock, so never twice, whatever the version or the server. Every server
// waits for that lock, and the one that gets it runs what the store names. A deploy or a restore that needs them
// stopped joins a second lock, which tells the holder to let go and the others to stand back. A server that dies gives
// up both, so nothing is left to clear away.

const (
	// workerRetry is how soon a server that stood back asks again, and workerRecheck how often the holder looks with no notice.
	workerRetry   = 250 * time.Millisecond
	workerRecheck = 10 * time.Second
)

// siteWorkers is this server's part in running a site's workers.
type siteWorkers struct {
	// running is nil unless they run here.
	running atomic.Pointer[workerSet]
	// changed holds a value once the lock's holder should look at the store.
	changed chan struct{}
	// leave is set while this server waits for the lock or runs them. Sites.loading guards it.
	leave context.CancelFunc
}

type workerLock struct {
	// held ends if the lock is lost, or the server stops.
	held    context.Context
	release func()
}

func (s *Site) workerLockName() string   { return "workers " + s.key.AppID + " " + s.key.Preview }
func (s *Site) workerWantedName() string { return "stop " + s.workerLockName() }

// lockWorkers waits until ctx ends at the longest. The lock outlasts it.
func (s *Site) lockWorkers(ctx context.Context) (workerLock, error) {
	lasting, cancel := context.WithCancel(s.sites.ctx)
	defer context.AfterFunc(ctx, cancel)()
	held, unlock, err := s.sites.Locks.Lock(lasting, s.workerLockName())
	if err != nil {
		cancel()
		return workerLock{}, fmt.Errorf("lock workers: %w", err)
	}
	return workerLock{held, func() { unlock(); cancel() }}, nil
}

// takeWorkerLock returns once the site's workers have ended, on whichever server.
func (s *Site) takeWorkerLock(ctx context.Context) (workerLock, error) {
	_, leave, err := s.sites.Locks.Join(s.workerWantedName())
	if err != nil {
		return workerLock{}, fmt.Errorf("ask workers to stop: %w", err)
	}
	defer leave()
	s.sites.DB.Notify(store.TopicApp, s.key.AppID)
	return s.lockWorkers(ctx)
}

// followWorkers hears of each reload of the site, and whether it has workers now.
func (s *Site) followWorkers(hasWorkers bool) {
	select {
	case s.workers.changed <- struct{}{}:
	default:
	}
	switch following := s.workers.leave != nil; {
	case hasWorkers && !following && s.sites.ctx.Err() == nil:
		ctx, leave := context.WithCancel(s.sites.ctx)
		s.workers.leave = leave
		s.sites.background.Go(func() {
			for pause := time.Duration(0); sleep(ctx, pause); {
				pause = workerRetry
				if err := s.runWorkers(ctx); err != nil && ctx.Err() == nil {
					slog.Warn("start workers", "url", s.Route().URL, "error", err)
					pause = workerRecheck
				}
			}
		})
	case !hasWorkers && following:
		s.workers.leave()
		s.workers.leave = nil
	}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}

// runWorkers waits for the lock, and runs the workers that the store names for as long as it does.
func (s *Site) runWorkers(ctx context.Context) error {
	lock, err := s.lockWorkers(ctx)
	if err != nil {
		return err
	}
	defer lock.release()
	if wanted, _, err := s.sites.Locks.Holders(s.workerWantedName()); wanted > 0 || err != nil {
		return err
	}
	version, environment, err := s.sites.Serving(ctx, s.key)
	if err != nil || len(version.Workers()) == 0 {
		return err
	}
	set := s.newWorkerSet(version, environment.Generation, lock)
	set.assign()
	set.keep()
	return nil
}

// keep returns once the workers have had to stop, and have.
func (w *workerSet) keep() {
	for {
		if reason, outdated := w.outdated(); outdated {
			w.stop(reason)
			return
		}
		select {
		case <-w.site.workers.changed:
		case <-w.lock.held.Done():
		case <-time.After(workerRecheck):
		}
	}
}

// outdated leaves the workers running while the store cannot be read.
func (w *workerSet) outdated() (reason string, outdated bool) {
	site, ctx := w.site, w.lock.held
	environment, err := site.sites.DB.Environment(ctx, site.key)
	wanted, _, _ := site.sites.Locks.Holders(site.workerWantedName())
	switch {
	case site.sites.ctx.Err() != nil:
		return "the server is shutting down. The worker starts again with it, or on another server.", true
	case site.Route().Paused:
		return "the app was paused.", true
	case ctx.Err() != nil:
		return "another server has taken the workers over.", true
	case errors.Is(err, store.ErrNotFound):
		return "", true // Its log is going too.
	case wanted > 0:
		return "a deploy or a restore is under way. A worker starts again as part of that.", true
	case err != nil:
		return "", false
	case environment.DeployID != w.version.Deploy.ID:
		return "the deploy " + environment.DeployID + " replaced this version.", true
	}
	return "it ran on data that has been replaced. It starts again on the new data.", environment.Generation != w.generation
}
