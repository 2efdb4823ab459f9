package disk

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// syncFileSystem makes everything in some sibling folders durable.
func syncFileSystem(folders []string) error {
	parent, err := os.Open(filepath.Dir(folders[0]))
	if err != nil {
		return err
	}
	defer parent.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(parent.Fd())))
}
