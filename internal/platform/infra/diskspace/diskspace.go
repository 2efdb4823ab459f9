// Package diskspace keeps the last of a disk for what must not fail: apps' data and the platform's own state.
//
// It needs no quotas, and so no root and no particular file system. As free space falls, a Watcher first stops the
// process whose data is growing fastest. Further down is the reserve, at which a Guard refuses work that can wait.
package diskspace

import (
	"context"
	"fmt"
	"syscall"
	"time"
)

// pollInterval is how often free space is measured while it matters.
const pollInterval = 100 * time.Millisecond

// Guard is a folder on the disk to look after.
type Guard string

// Usage is a disk's size and what this user may still write to it, in bytes.
type Usage struct{ Free, Total uint64 }

// Reserve is what work that can wait, such as a deploy, must leave free: a tenth of a small disk, and at most 512 MiB.
func (u Usage) Reserve() uint64 { return min(u.Total/10, 512<<20) }

// Low is true well before the disk is down to its reserve.
func (u Usage) Low() bool { return u.Free < max(2*u.Reserve(), min(u.Total/10, 5<<30)) }

// Check fails, with an error that matches syscall.ENOSPC, if the disk is down to its reserve.
func (g Guard) Check() error {
	usage, err := g.Usage()
	if err != nil {
		return fmt.Errorf("measure the disk: %w", err)
	}
	if usage.Free < usage.Reserve() {
		return g.full(usage)
	}
	return nil
}

func (g Guard) full(usage Usage) error {
	return fmt.Errorf("only %d MiB are free in %s: %w", usage.Free>>20, g, syscall.ENOSPC)
}

// Limit returns a context for work that writes an unknown amount. It ends, with a cause that matches syscall.ENOSPC,
// when the disk is down to its reserve. Work that starts on a disk which is near that already may use half of what is free.
func (g Guard) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	before, _ := g.Usage() // A disk that cannot be measured sets no limit.
	floor := min(before.Reserve(), before.Free/2)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pollInterval):
			}
			if now, err := g.Usage(); err == nil && now.Free < floor {
				cancel(g.full(now))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
