//go:build unix

package diskspace

import "golang.org/x/sys/unix"

// Usage measures the disk.
func (g Guard) Usage() (Usage, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(string(g), &disk)
	return Usage{Free: uint64(disk.Bavail) * uint64(disk.Bsize), Total: disk.Blocks * uint64(disk.Bsize)}, err
}
