// Package diskspace keeps the last of a disk for what must not fail: apps' data and the platform's own state.
//
// It needs no quotas, and so no root and no particular file system. A Watcher holds each app to its allowance and, as
// free space falls, stops the process whose data is growing fastest. Further down is the reserve, at which a Guard
// refuses work that can wait.
package diskspace

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

// pollInterval is how often free space is measured while it matters.
const pollInterval = 100 * time.Millisecond

// Guard is a folder on the disk to look after.
type Guard string

// Usage is a disk's size and what this user may still write to it, in bytes and in inodes. Some disks count no inodes.
type Usage struct{ Free, Total, FreeFiles, TotalFiles uint64 }

// ShortOfFiles reports a disk that is nearer to running out of inodes than of bytes.
func (u Usage) ShortOfFiles() bool { return u.TotalFiles > 0 && u.FreeFiles*u.fileWeight() < u.Free }

func (u Usage) fileWeight() uint64 { return max(u.Total/u.TotalFiles, 1) }

// Room is the free bytes or, on a disk that is short of inodes, the same share of its size as is free of those.
func (u Usage) Room() uint64 { return uint64(u.weigh(Amount{int64(u.Free), int64(u.FreeFiles)})) }

// weigh returns how much of the disk's Room an amount takes.
func (u Usage) weigh(amount Amount) int64 {
	if u.ShortOfFiles() {
		return amount.Files * int64(u.fileWeight())
	}
	return amount.Bytes
}

func (u Usage) String() string {
	if u.ShortOfFiles() && u.Low() {
		return fmt.Sprintf("%d of %d inodes are free", u.FreeFiles, u.TotalFiles)
	}
	return fmt.Sprintf("%s of %s are free", humanize.IBytes(u.Free), humanize.IBytes(u.Total))
}

// Reserve is what work that can wait, such as a deploy, must leave free: a tenth of a small disk, and at most 512 MiB.
func (u Usage) Reserve() uint64 { return min(u.Total/10, 512<<20) }

// Low is true well before the disk is down to its reserve.
func (u Usage) Low() bool { return u.Room() < max(2*u.Reserve(), min(u.Total/10, 5<<30)) }

// Check fails, with an error that matches syscall.ENOSPC, if the disk is down to its reserve.
func (g Guard) Check() error {
	usage, err := g.Usage()
	if err != nil {
		return fmt.Errorf("measure the disk: %w", err)
	}
	if usage.Room() < usage.Reserve() {
		return g.full(usage)
	}
	return nil
}

func (g Guard) full(usage Usage) error {
	return fmt.Errorf("only %s in %s: %w", usage, g, syscall.ENOSPC)
}

// Limit returns a context for work that writes an unknown amount. It ends, with a cause that matches syscall.ENOSPC,
// when the disk is down to its reserve. Work that starts on a disk which is near that already may use half of what is free.
func (g Guard) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	before, _ := g.Usage() // A disk that cannot be measured sets no limit.
	floor := min(before.Reserve(), before.Room()/2)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pollInterval):
			}
			if now, err := g.Usage(); err == nil && now.Room() < floor {
				cancel(g.full(now))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
