package postgres

import (
	"context"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// linger is how long a cluster outlasts its last user, so that one start serves all the steps of a deploy.
const linger = 5 * time.Second

// users counts those who hold one cluster.
type users struct {
	count int
	idle  *time.Timer
}

// hold keeps an account's cluster from being stopped as unused until release is called. It does not start it.
func (c *Cluster) hold(account Account) (release func()) {
	if c.operator != nil {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	u := c.users[account.Volume]
	if u == nil {
		u = &users{}
		u.idle = time.AfterFunc(linger, func() { c.stopIfUnused(account, u) })
		c.users[account.Volume] = u
	}
	u.count++
	u.idle.Stop()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if u.count--; u.count == 0 {
			u.idle.Reset(linger)
		}
	}
}

func (c *Cluster) stopIfUnused(account Account, u *users) {
	_, unlock, err := c.locks.Lock(c.ctx, account.Volume)
	if err != nil {
		return
	}
	defer unlock()
	c.mu.Lock()
	unused := u.count == 0 && c.users[account.Volume] == u
	running := c.running[account.Volume]
	if unused {
		delete(c.users, account.Volume)
		if running != nil {
			running.stopping.Store(true) // From here on, a new user waits for the lock and starts it again.
		}
	}
	c.mu.Unlock()
	if unused {
		c.stop(account)
	}
}

// stop ends an account's cluster if it is running. The caller holds the volume's lock.
func (c *Cluster) stop(account Account) {
	c.mu.Lock()
	running := c.running[account.Volume]
	c.mu.Unlock()
	if running != nil {
		running.stop()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, account.Volume)
}

// find returns an account's cluster if it is running.
func (c *Cluster) find(account Account) *instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	if running := c.running[account.Volume]; running != nil && !running.ended() && !running.stopping.Load() {
		return running
	}
	return nil
}

// Warm starts an account's cluster in the background, for a user who is on the way and will learn of any failure.
func (c *Cluster) Warm(account Account) {
	if c.operator == nil {
		go c.instance(c.ctx, account)
	}
}

// Start returns once an account's cluster is running. It stops again unless it is used soon.
func (c *Cluster) Start(ctx context.Context, account Account) error {
	defer c.hold(account)()
	_, err := c.admin(ctx, account)
	return err
}

// instance returns an account's cluster, which it starts if need be. If the context ends first, the start goes on.
func (c *Cluster) instance(ctx context.Context, account Account) (*instance, error) {
	if running := c.find(account); running != nil {
		return running, nil
	}
	var started *instance
	ended := make(chan error, 1)
	go func() {
		var err error
		started, err = c.startOnce(ctx, account)
		ended <- err
	}()
	select {
	case err := <-ended:
		return started, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *Cluster) startOnce(ctx context.Context, account Account) (*instance, error) {
	defer c.hold(account)()
	_, unlock, err := c.locks.Lock(ctx, account.Volume)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if running := c.find(account); running != nil {
		return running, nil
	}
	if err := c.findFiles(c.ctx, account); err != nil {
		return nil, err
	}
	started, err := c.start(account)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	closed := c.ctx.Err() != nil
	c.running[account.Volume] = started
	c.mu.Unlock()
	if closed {
		started.stop()
		return nil, runner.ErrClosed
	}
	return started, nil
}
