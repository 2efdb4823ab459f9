//go:build unix

package diskspace

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// Usage measures the disk.
func (g Guard) Usage() (Usage, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(string(g), &disk)
	return Usage{Free: uint64(disk.Bavail) * uint64(disk.Bsize), Total: disk.Blocks * uint64(disk.Bsize), FreeFiles: uint64(disk.Ffree), TotalFiles: disk.Files}, err
}

// allocated is how much of the disk a file takes, which for one full of holes is less than its size.
func allocated(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }
