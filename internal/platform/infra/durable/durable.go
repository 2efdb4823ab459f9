// Package durable writes files that survive a power cut.
package durable

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// WriteFile replaces a file, whole or not at all, and returns once it is on the disk.
func WriteFile(path string, content []byte, mode fs.FileMode) error {
	return Write(path, mode, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Write is WriteFile for content that is streamed. Until it is whole, it has the file's name with a dot before and digits after.
func Write(path string, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := write(file); err != nil {
		file.Close()
		return err
	}
	if err := errors.Join(file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncFile makes a file's content durable. The file must be writable, since Windows syncs only what is open for writing.
func SyncFile(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// SyncDir makes the names in a folder durable. Windows needs and allows no such call.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// SyncTree makes a new folder durable, with everything in it.
func SyncTree(dir string) error {
	var syncs errgroup.Group
	syncs.SetLimit(16) // Those that overlap share the file system's journal write and the disk's flush.
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			syncs.Go(func() error { return SyncDir(path) })
		case entry.Type().IsRegular():
			syncs.Go(func() error { return SyncFile(path) })
		}
		return err
	})
	return errors.Join(err, syncs.Wait(), SyncDir(filepath.Dir(dir)))
}
