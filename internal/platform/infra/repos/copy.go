package repos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// Apps lists the ids of the apps that have a repository.
func (s *Store) Apps() (ids []string, err error) {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".git"); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Copy calls take for each file and folder of a repository, while pushes go on. A file may be gone by the time it is read.
// What is read in that order makes a whole repository: refs come before the objects that they name, and no repack moves those.
func (s *Store) Copy(ctx context.Context, appID string, take func(files fs.FS, name string) error) error {
	r := s.repo(appID)
	held, unlock, err := s.locks.Lock(ctx, r.lockName("packs"))
	if err != nil {
		return fmt.Errorf("wait for a repack: %w", err)
	}
	defer unlock()

	files := os.DirFS(r.path)
	for _, part := range []string{"HEAD", "config", "refs", "packed-refs", "objects"} {
		err := fs.WalkDir(files, part, func(name string, _ fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist), err == nil && strings.HasSuffix(name, ".lock"):
				return nil
			case err != nil:
				return err
			}
			return take(files, name)
		})
		if err != nil {
			return err
		}
	}
	return context.Cause(held)
}
