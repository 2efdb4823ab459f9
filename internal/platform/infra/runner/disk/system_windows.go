package disk

import (
	"io/fs"
	"os"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
)

func userOf(fs.FileInfo) int { return SameUser }

// syncPath syncs a file. Windows journals folders itself.
func syncPath(path string) error {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return durable.SyncFile(path)
}

func syncFolderIn(*os.Root, string) error { return nil }

// syncFileSystem goes file by file, since flushing a whole drive needs an administrator.
func syncFileSystem(folders []string) error {
	for _, folder := range folders {
		if err := durable.SyncTree(folder); err != nil {
			return err
		}
	}
	return nil
}
