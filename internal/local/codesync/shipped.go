package codesync

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/gitobj"
)

// Shipped returns a folder without the files that a deploy keeps back. It writes nothing and needs no sign-in.
func Shipped(ctx context.Context, dir string) (fs.FS, error) {
	w, err := openReadOnly(ctx, dir)
	if err != nil {
		return nil, err
	}
	return shipped{os.DirFS(w.dir), w.newScanner(nil)}, nil
}

// WouldShip reports whether a deploy would send a file at a slash-separated path in the folder. The file need not exist.
func WouldShip(ctx context.Context, dir, name string) (bool, error) {
	w, err := openReadOnly(ctx, dir)
	if err != nil {
		return false, err
	}
	return !w.newScanner(nil).excluded(name, false), nil
}

type shipped struct {
	all     fs.FS
	scanner *scanner
}

func (s *scanner) excluded(name string, isDir bool) bool {
	if slices.ContainsFunc(strings.Split(name, "/"), gitobj.Private) {
		return true
	}
	if isDir {
		name += "/"
	}
	// A rule that cannot be read stops a deploy, which says so.
	pattern, _ := s.ignoredBy(name)
	return pattern != nil
}

func (s shipped) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(s.all, name)
	if err == nil && name != "." && s.scanner.excluded(name, info.IsDir()) {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	}
	return info, err
}

func (s shipped) Open(name string) (fs.File, error) {
	if _, err := s.Stat(name); err != nil {
		return nil, err
	}
	return s.all.Open(name)
}

func (s shipped) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.all, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return s.scanner.excluded(path.Join(name, entry.Name()), entry.IsDir()) }), err
}
