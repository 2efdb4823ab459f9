// Package diskspace keeps the last of a disk for what must not fail: apps' data and the platform's own state.
package diskspace

import (
	"fmt"
	"syscall"
)

// Guard is a folder on the disk to look after.
type Guard string

// Usage is a disk's size and what this user may still write to it, in bytes.
type Usage struct{ Free, Total uint64 }

// Reserve is what work that can wait, such as a deploy, must leave free: a tenth of a small disk, and at most 512 MiB.
func (u Usage) Reserve() uint64 { return min(u.Total/10, 512<<20) }

// Check fails, with an error that matches syscall.ENOSPC, if the disk is down to its reserve.
func (g Guard) Check() error {
	usage, err := g.Usage()
	if err != nil {
		return fmt.Errorf("measure the disk: %w", err)
	}
	if usage.Free < usage.Reserve() {
		return fmt.Errorf("only %d MiB are free in %s: %w", usage.Free>>20, g, syscall.ENOSPC)
	}
	return nil
}
