//go:build unix

package disk

import (
	"io/fs"
	"os"
	"syscall"
)

func userOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func syncPath(path string) error { return syncOpened(os.Open(path)) }

func syncFolderIn(root *os.Root, name string) error {
	return syncOpened(root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0))
}

func syncOpened(file *os.File, err error) error {
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
