package plain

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
	"time"

	"github.com/ghosty/ghosty/internal/platform/runner"
	"github.com/ghosty/ghosty/internal/platform/runner/disk"
)

// clockTick is the coarsest step in which a file system keeps time.
const clockTick = 2 * time.Second

// codeFolder is one process's copy of its layers.
type codeFolder struct {
	dir   string
	store *disk.Store
	spec  runner.Spec
	// before describes the copy as the command found it.
	before map[string]fs.FileInfo
}

func (c *codeFolder) fill(ctx context.Context) error {
	layers, err := c.store.OpenLayers(ctx, c.spec.Owner, c.spec.Code...)
	if err != nil {
		return err
	}
	defer layers.Close()
	source, err := describe(layers, nil)
	if err != nil {
		return err
	}
	if err := os.Mkdir(c.dir, 0o755); err != nil {
		return err
	}
	if err := disk.WriteTree(ctx, c.dir, entries(layers, source, runner.CodeFolder, filepath.ToSlash(c.dir))); err != nil {
		return fmt.Errorf("copy layers: %w", err)
	}
	for name, info := range source {
		if info.Mode().IsRegular() {
			// Dating it back makes sure that any write changes its time.
			os.Chtimes(filepath.Join(c.dir, name), time.Time{}, info.ModTime().Add(-clockTick))
		}
	}
	if err := c.addWritableFolders(); err != nil {
		return err
	}
	if c.before, err = describe(os.DirFS(c.dir), c.writableFolders()); err != nil || c.spec.Capture != "" {
		return err
	}
	return c.protect()
}

func (c *codeFolder) writableFolders() []string {
	folders := slices.Clone(c.spec.Scratch)
	for _, volume := range c.spec.Volumes {
		if volume.At != "" {
			folders = append(folders, volume.At)
		}
	}
	return folders
}

func (c *codeFolder) addWritableFolders() error {
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, folder := range c.writableFolders() {
		if info, err := root.Lstat(folder); err == nil && !info.IsDir() {
			root.Remove(folder)
		}
		if err := root.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}
	for _, volume := range c.spec.Volumes {
		if volume.At == "" {
			continue
		}
		dir, err := c.store.UseVolume(c.spec.Owner, volume.Name)
		if err := errors.Join(err, root.RemoveAll(volume.At)); err != nil {
			return err
		}
		if err := linkFolder(dir, filepath.Join(c.dir, volume.At)); err != nil {
			return err
		}
	}
	return nil
}

// protect takes away write permission, so that an app which keeps data in its code folder fails as it would in a sandbox.
func (c *codeFolder) protect() error {
	if slices.Contains(c.spec.Scratch, ".") {
		return nil
	}
	for name, info := range c.before {
		if info.Mode()&fs.ModeSymlink == 0 {
			if err := os.Chmod(filepath.Join(c.dir, name), info.Mode()&^0o222); err != nil {
				return err
			}
		}
	}
	return os.Chmod(c.dir, 0o555)
}

// capture turns the command's changes into a layer.
func (c *codeFolder) capture() error {
	files := os.DirFS(c.dir)
	changed, err := describe(files, c.writableFolders())
	if err != nil {
		return err
	}
	for name, old := range c.before {
		if now, kept := changed[name]; !kept {
			changed[name] = nil
		} else if unchanged(old, now) {
			delete(changed, name)
		}
	}
	changes := entries(files, changed, filepath.ToSlash(c.dir), runner.CodeFolder)
	return c.store.WriteLayer(context.Background(), c.spec.Owner, c.spec.Capture, changes)
}

func unchanged(old, now fs.FileInfo) bool {
	if old.IsDir() && now.IsDir() {
		return true
	}
	return os.SameFile(old, now) && old.Mode() == now.Mode() && old.Size() == now.Size() && old.ModTime().Equal(now.ModTime())
}

// describe lists the files, folders and links in a tree, apart from its top and the skipped folders.
func describe(files fs.FS, skipped []string) (map[string]fs.FileInfo, error) {
	infos := map[string]fs.FileInfo{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		skip := slices.Contains(skipped, name)
		switch {
		case err != nil:
			return err
		case skip && entry.IsDir():
			return fs.SkipDir
		case skip || name == "." || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
			return nil
		}
		infos[name], err = entry.Info()
		return err
	})
	return infos, err
}

// entries reads the described files, and deletes those described as nil.
// Links to places inside oldHome are made to lead into newHome.
func entries(files fs.FS, infos map[string]fs.FileInfo, oldHome, newHome string) iter.Seq2[runner.Entry, error] {
	return func(yield func(runner.Entry, error) bool) {
		for name, info := range infos {
			var more bool
			switch {
			case info == nil:
				more = yield(runner.Entry{Path: name, Deleted: true}, nil)
			case info.IsDir():
				more = yield(runner.Entry{Path: name, Mode: fs.ModeDir}, nil)
			case info.Mode().IsRegular():
				file, err := files.Open(name)
				more = yield(runner.Entry{Path: name, Mode: info.Mode(), Content: file}, err)
				if err == nil {
					file.Close()
				}
			default:
				target, err := fs.ReadLink(files, name)
				if inside, ok := strings.CutPrefix(filepath.ToSlash(target), oldHome+"/"); ok {
					target = path.Join(newHome, inside)
				}
				more = yield(runner.Entry{Path: name, Mode: fs.ModeSymlink, Content: strings.NewReader(target)}, err)
			}
			if !more {
				return
			}
		}
	}
}
