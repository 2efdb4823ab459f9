package repos

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
)

// syncAll makes files and folders durable. Done together, they share one write of the file system's journal.
func syncAll(files, folders []string) error {
	var group errgroup.Group
	for _, file := range files {
		group.Go(func() error { return syncFile(file) })
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		group.Go(func() error { return durable.SyncDir(folder) })
	}
	return group.Wait()
}

// syncFile also takes a file that git has made read-only.
func syncFile(path string) error {
	if err := os.Chmod(path, 0o600); err != nil {
		return err
	}
	return durable.SyncFile(path)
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
	return syncAll(nil, folders)
}
