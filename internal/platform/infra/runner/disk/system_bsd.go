//go:build unix && !linux

package disk

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// syncFileSystem makes everything in some sibling folders durable. The second step empties the drive's own cache.
func syncFileSystem(folders []string) error {
	if err := unix.Sync(); err != nil {
		return err
	}
	return syncPath(filepath.Dir(folders[0]))
}
