package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

func userOf(fs.FileInfo) int { return SameUser }

// syncPath syncs a file. Windows journals folders itself, and syncs only what is open for writing.
func syncPath(path string) error {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

func syncFolderIn(*os.Root, string) error { return nil }

// syncFileSystem goes file by file, since flushing a whole drive needs an administrator.
func syncFileSystem(folders []string) error {
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return syncPath(path)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
