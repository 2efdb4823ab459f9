package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

func (s *Store) volumePath(owner, volume string) string {
	return s.ownerPath(owner, "volumes", volume)
}

// UseVolume returns a volume's folder, which it makes if needed.
func (s *Store) UseVolume(owner, volume string) (string, error) {
	if err := checkNames(owner, volume); err != nil {
		return "", err
	}
	user, err := s.User(owner)
	if err != nil {
		return "", err
	}
	dir := s.volumePath(owner, volume)
	err = os.Mkdir(dir, 0o755)
	if err == nil {
		err = s.syncUpwards(dir)
	}
	if err == nil || errors.Is(err, fs.ErrExist) {
		err = Give(dir, user)
	}
	if err != nil {
		return "", fmt.Errorf("make volume %s: %w", volume, err)
	}
	return dir, nil
}

// WriteVolume implements runner.Volumes. Each file is replaced whole.
func (s *Store) WriteVolume(ctx context.Context, owner, volume string, entries iter.Seq2[runner.Entry, error]) error {
	dir, err := s.UseVolume(owner, volume)
	if err != nil {
		return err
	}
	user, err := s.User(owner)
	if err != nil {
		return err
	}
	tree, err := openTreeWriter(dir, user)
	if err != nil {
		return fmt.Errorf("open volume %s: %w", volume, err)
	}
	defer tree.root.Close()
	tree.durable = true

	changed := map[string]bool{}
	err = eachEntry(ctx, entries, func(entry runner.Entry) error {
		for name := entry.Path; name != "."; {
			name = path.Dir(name)
			changed[name] = true
		}
		return tree.replace(entry)
	})
	for folder := range changed {
		if err == nil {
			err = ignoreMissing(syncFolderIn(tree.root, folder))
		}
	}
	if err != nil {
		return fmt.Errorf("write volume %s: %w", volume, err)
	}
	return nil
}

func (w *treeWriter) replace(entry runner.Entry) error {
	switch {
	case entry.Deleted:
		w.folders = map[string]bool{".": true}
		return w.root.RemoveAll(entry.Path)
	case entry.Mode.IsDir():
		return w.makeFolder(entry.Path)
	}
	folder := path.Dir(entry.Path)
	if err := w.makeFolder(folder); err != nil {
		return err
	}
	temporary := path.Join(folder, temporaryName())
	err := w.create(temporary, entry)
	if err == nil {
		err = w.root.Rename(temporary, entry.Path)
	}
	if err != nil {
		w.root.Remove(temporary)
	}
	return err
}

// OpenVolume implements runner.Volumes.
func (s *Store) OpenVolume(_ context.Context, owner, volume string) (runner.Files, error) {
	if err := checkNames(owner, volume); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(s.volumePath(owner, volume))
	if err != nil {
		return nil, fmt.Errorf("open volume %s: %w", volume, errors.Unwrap(err))
	}
	return volumeFiles{root}, nil
}

// ListOwners implements runner.Volumes.
func (s *Store) ListOwners(context.Context) ([]string, error) {
	return listNames(filepath.Join(s.dir, "owners"))
}

// ListVolumes implements runner.Volumes.
func (s *Store) ListVolumes(_ context.Context, owner string) ([]string, error) {
	if err := checkNames(owner); err != nil {
		return nil, err
	}
	return listNames(s.volumePath(owner, ""))
}

// RemoveVolume implements runner.Volumes.
func (s *Store) RemoveVolume(_ context.Context, owner, volume string) error {
	if err := checkNames(owner, volume); err != nil {
		return err
	}
	if err := s.discard(s.volumePath(owner, volume)); err != nil {
		return fmt.Errorf("remove volume %s: %w", volume, err)
	}
	return nil
}

// volumeFiles reads a folder that a process may be changing meanwhile. No name or link leads out of its root.
type volumeFiles struct{ root *os.Root }

// validPath is fs.ValidPath for names that an app chose, which need not be UTF-8.
func validPath(name string) bool { return fs.ValidPath(strings.ToValidUTF8(name, "?")) }

// Open never waits, as opening a named pipe otherwise would.
func (v volumeFiles) Open(name string) (fs.File, error) {
	if !validPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	file, err := v.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		file.Close()
		return nil, &fs.PathError{Op: "open", Path: name, Err: errSpecialFile}
	}
	return file, nil
}

func (v volumeFiles) Stat(name string) (fs.FileInfo, error)  { return v.root.Stat(name) }
func (v volumeFiles) Lstat(name string) (fs.FileInfo, error) { return v.root.Lstat(name) }
func (v volumeFiles) ReadLink(name string) (string, error)   { return v.root.Readlink(name) }

func (v volumeFiles) ReadDir(name string) ([]fs.DirEntry, error) {
	folder, err := v.Open(name)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.(*os.File).ReadDir(-1)
	sortEntries(entries)
	return entries, err
}

func (v volumeFiles) Close() error { return v.root.Close() }

func sortEntries(entries []fs.DirEntry) {
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
}
