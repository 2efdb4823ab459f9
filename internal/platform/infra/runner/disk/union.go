package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

const (
	maxLinksFollowed = 40
	// maxRemembered bounds the memory of one open stack.
	maxRemembered = 10_000
)

// errSpecialFile counts as missing, so that whoever serves or copies files passes over it.
var errSpecialFile = fmt.Errorf("not a regular file: %w", fs.ErrNotExist)

// union reads a stack of layers as the overlay file system would show it.
//
// Layers never change. So a path whose every part was once seen to be a real folder stays safe to hand to the
// system, and a file that was found before costs one open.
type union struct {
	format     Format
	root       *node
	remembered atomic.Int64
}

// node is a file, link or folder in the stack.
type node struct {
	parent *node
	info   fs.FileInfo
	// paths are where it lies on disk, topmost first. Only a folder has several.
	paths    []string
	children sync.Map // name to *node
}

func newUnion(folders []string, format Format) *union {
	return &union{format: format, root: &node{info: rootFolder{}, paths: folders}}
}

// child finds a name in a folder.
func (u *union) child(folder *node, name string) (*node, error) {
	if known, ok := folder.children.Load(name); ok {
		return known.(*node), nil
	}
	if _, err := filepath.Localize(name); err != nil {
		return nil, fs.ErrNotExist
	}
	found := &node{parent: folder}
	for i, dir := range folder.paths {
		onDisk := filepath.Join(dir, name)
		info, err := os.Lstat(onDisk)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) {
			continue
		}
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		if u.format.isWhiteout(onDisk, info) || found.info != nil && !info.IsDir() {
			break
		}
		if found.info == nil {
			found.info = info
		}
		found.paths = append(found.paths, onDisk)
		if !info.IsDir() || i == len(folder.paths)-1 || u.format.isOpaque(onDisk) {
			break
		}
	}
	if found.info == nil {
		return nil, fs.ErrNotExist
	}
	if u.remembered.Add(1) <= maxRemembered {
		folder.children.Store(name, found)
	}
	return found, nil
}

// find resolves a name, following links on the way and, if follow is set, one at its end.
// A link that leads out of the stack leads to nothing.
func (u *union) find(name string, follow bool) (*node, error) {
	if !validPath(name) {
		return nil, fs.ErrInvalid
	}
	at, links := u.root, 0
	for name != "" {
		var part string
		part, name, _ = strings.Cut(name, "/")
		if !at.info.IsDir() || part == ".." && at == u.root {
			return nil, fs.ErrNotExist
		}
		if part == "" || part == "." {
			continue
		}
		if part == ".." {
			at = at.parent
			continue
		}
		next, err := u.child(at, part)
		if err != nil {
			return nil, err
		}
		if next.info.Mode()&fs.ModeSymlink == 0 || name == "" && !follow {
			at = next
			continue
		}
		target, err := os.Readlink(next.paths[0])
		if links++; err != nil || links > maxLinksFollowed {
			return nil, fs.ErrNotExist
		}
		name = filepath.ToSlash(target) + "/" + name
		if inside, ok := strings.CutPrefix(name, runner.CodeFolder+"/"); ok {
			at, name = u.root, inside
		} else if path.IsAbs(name) {
			return nil, fs.ErrNotExist
		}
	}
	return at, nil
}

func (u *union) Open(name string) (fs.File, error) {
	found, err := u.find(name, true)
	switch {
	case err != nil:
	case found.info.IsDir():
		return &openFolder{union: u, node: found, name: name}, nil
	case found.info.Mode().IsRegular():
		// Saying non-blocking saves the four calls with which Go would find out that it makes no difference.
		file, err := os.OpenFile(found.paths[0], os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: name, Err: errors.Unwrap(err)}
		}
		return file, nil
	default:
		err = errSpecialFile
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: err}
}

func (u *union) Stat(name string) (fs.FileInfo, error) { return u.stat(name, true) }

func (u *union) Lstat(name string) (fs.FileInfo, error) { return u.stat(name, false) }

func (u *union) stat(name string, follow bool) (fs.FileInfo, error) {
	found, err := u.find(name, follow)
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	return found.info, nil
}

func (u *union) ReadLink(name string) (string, error) {
	found, err := u.find(name, false)
	if err == nil && found.info.Mode()&fs.ModeSymlink == 0 {
		err = fs.ErrInvalid
	}
	if err != nil {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: err}
	}
	target, err := os.Readlink(found.paths[0])
	return filepath.ToSlash(target), err
}

func (u *union) ReadDir(name string) ([]fs.DirEntry, error) {
	found, err := u.find(name, true)
	if err == nil && !found.info.IsDir() {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: err}
	}
	return u.list(found)
}

func (u *union) list(folder *node) ([]fs.DirEntry, error) {
	var merged []fs.DirEntry
	seen := map[string]bool{}
	for _, dir := range folder.paths {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if seen[entry.Name()] {
				continue
			}
			seen[entry.Name()] = true
			info, err := entry.Info()
			if err != nil {
				return nil, err
			}
			if !u.format.isWhiteout(filepath.Join(dir, entry.Name()), info) {
				merged = append(merged, fs.FileInfoToDirEntry(info))
			}
		}
	}
	sortEntries(merged)
	return merged, nil
}

func (u *union) Close() error { return nil }
