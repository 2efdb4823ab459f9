// Package disk keeps layers and volumes on the local disk, for the runners that run on this machine.
//
//	owners/<owner>/<format>/layers/<layer>/   a layer's files
//	owners/<owner>/<format>/synced/<layer>    an empty file, made once the layer is durable
//	owners/<owner>/volumes/<volume>/
//	staging/                                  whatever is being made or deleted
//
// Things enter and leave owners/ by one rename, so each is whole or absent. Open empties staging/ and drops
// the layers that were never synced, since a power cut may have damaged them.
package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Options configure a Store.
type Options struct {
	// Dir is the store's folder.
	Dir string
	// InUse says that another process has the folder open, so what is unfinished there is not a crash's leavings.
	InUse  bool
	Format Format
	// Users, if not empty, gives each owner's files to a user id of its own. That needs root.
	Users UserRange
}

// Store implements runner.Layers and runner.Volumes.
type Store struct {
	dir    string
	format Format
	users  UserRange

	mu     sync.Mutex
	owners map[string]int // the user id of each owner whose folders are known to exist
	taken  map[int]string // the owner of each user id
}

// Open opens or makes a store, and clears what a crash left in it.
func Open(options Options) (*Store, error) {
	s := &Store{format: options.Format, users: options.Users, owners: map[string]int{}, taken: map[int]string{}}
	if err := s.open(options.Dir, options.InUse); err != nil {
		return nil, fmt.Errorf("open app storage: %w", err)
	}
	return s, nil
}

func (s *Store) open(dir string, inUse bool) (err error) {
	if s.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	// What cannot be deleted yet, because a killed server's processes are still ending, goes at the next start.
	if !inUse {
		RemoveTree(filepath.Join(s.dir, "staging"))
	}
	for _, folder := range []string{"owners", "staging"} {
		if err := os.MkdirAll(filepath.Join(s.dir, folder), 0o700); err != nil {
			return err
		}
	}
	if s.dir, err = filepath.EvalSymlinks(s.dir); err != nil {
		return err
	}
	owners, err := listNames(filepath.Join(s.dir, "owners"))
	if err != nil {
		return err
	}
	for _, owner := range owners {
		s.recallUser(owner)
		if inUse {
			continue
		}
		if err := s.dropUnsynced(owner); err != nil {
			return err
		}
	}
	return nil
}

// Dir is the store's folder, as an absolute path without symbolic links.
func (s *Store) Dir() string { return s.dir }

// Stage makes an empty folder on the store's file system. The caller removes it with RemoveTree.
func (s *Store) Stage() (string, error) {
	return os.MkdirTemp(filepath.Join(s.dir, "staging"), "")
}

// RemoveOwner deletes all of an owner's layers and volumes.
func (s *Store) RemoveOwner(_ context.Context, owner string) error {
	if err := checkNames(owner); err != nil {
		return err
	}
	err := s.discard(s.ownerPath(owner))
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.owners, owner)
	if err != nil {
		return fmt.Errorf("remove files of %s: %w", owner, err)
	}
	return nil
}

// discard deletes a folder so that a crash leaves all of it or none.
func (s *Store) discard(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// A plain name needs no space, so that a full disk can still be cleared.
	trash := filepath.Join(s.dir, "staging", temporaryName())
	os.Chmod(path, 0o700)
	if err := os.Rename(path, trash); err != nil {
		return ignoreMissing(err)
	}
	return errors.Join(syncPaths(filepath.Dir(path)), RemoveTree(trash))
}

func (s *Store) ownerPath(owner string, parts ...string) string {
	return filepath.Join(s.dir, "owners", owner, filepath.Join(parts...))
}

// RemoveTree is os.RemoveAll, also for folders that a process made read-only, as Go does its module cache.
func RemoveTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	fs.WalkDir(volumeFiles{root}, filepath.Base(path), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			root.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// checkNames checks an owner's name, and those of its layers or volumes.
func checkNames(owner string, names ...string) error {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789-"
	madeOf := func(name, characters string) bool {
		return name != "" && len(name) <= 200 && strings.Trim(name, characters) == ""
	}
	if !madeOf(strings.ToLower(owner), plain+"_") {
		return fmt.Errorf("%q is not an owner's name", owner)
	}
	for _, name := range names {
		if !madeOf(name, plain) {
			return fmt.Errorf("%q cannot name a layer or a volume: use lower-case letters, digits and dashes", name)
		}
	}
	return nil
}

// listNames returns a folder's sorted names, and none if it is missing.
func listNames(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if checkNames(entry.Name()) == nil {
			names = append(names, entry.Name())
		}
	}
	return names, ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
