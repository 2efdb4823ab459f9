package repos

import (
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// syncAll makes files and folders durable. Done together, they share one write of the file system's journal.
func syncAll(paths ...string) error {
	var group errgroup.Group
	for _, path := range paths {
		group.Go(func() error { return syncOne(path) })
	}
	return group.Wait()
}

func syncOne(path string) error {
	access := os.O_RDONLY
	if runtime.GOOS == "windows" {
		// Windows cannot flush a folder, and flushes a file only if it is open for writing.
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return err
		}
		os.Chmod(path, 0o600)
		access = os.O_RDWR
	}
	file, err := os.OpenFile(path, access, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

// move is a finished file and the place in a repository where it belongs.
type move struct{ from, to string }

// publish renames synced files into place, in order, and makes their new names durable.
func publish(moves ...move) error {
	var folders []string
	for _, m := range moves {
		folder := filepath.Dir(m.to)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		if err := os.Rename(m.from, m.to); err != nil {
			return err
		}
		folders = append(folders, folder, filepath.Dir(folder))
	}
	return syncAll(folders...)
}
