package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

// fileTime is the date of every packed file, so that the same source gives the same packages.
var fileTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

type file struct {
	content []byte
	mode    fs.FileMode
}

func plain(content []byte) file      { return file{content, 0o644} }
func executable(content []byte) file { return file{content, 0o755} }

// tree is a package's files by slash-separated path. Its archives have no entries for folders and no owner but root,
// so unpacking one over /usr/local changes nothing else there.
type tree map[string]file

// readTree reads the files that match some patterns, each of which must match.
func readTree(patterns ...string) (tree, error) {
	files := tree{}
	for _, pattern := range patterns {
		names, _ := filepath.Glob(pattern)
		if len(names) == 0 {
			return nil, fmt.Errorf("find %s: %w", pattern, fs.ErrNotExist)
		}
		for _, name := range names {
			content, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			files[filepath.ToSlash(name)] = plain(content)
		}
	}
	return files, nil
}

func (t tree) names() []string { return slices.Sorted(maps.Keys(t)) }

// only returns the files whose paths start with one of the prefixes.
func (t tree) only(prefixes ...string) tree {
	kept := maps.Clone(t)
	maps.DeleteFunc(kept, func(name string, _ file) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	return kept
}

// under returns the same files inside a folder.
func (t tree) under(folder string) tree {
	moved := tree{}
	for name, file := range t {
		moved[path.Join(folder, name)] = file
	}
	return moved
}

func (t tree) tarGz() ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, name := range t.names() {
		header := &tar.Header{Name: name, Mode: int64(t[name].mode), Size: int64(len(t[name].content)), ModTime: fileTime}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(t[name].content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return packed.Bytes(), err
}

func (t tree) zip() ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range t.names() {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: fileTime}
		header.SetMode(t[name].mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(t[name].content); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

// save writes the files to a folder, with modes that do not depend on the umask.
func (t tree) save(dir string) error {
	for name, file := range t {
		target := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(target, file.content, file.mode); err != nil {
			return err
		}
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		mode := t[name].mode
		if entry.IsDir() {
			mode = 0o755
		}
		return os.Chmod(filepath.Join(dir, name), mode)
	})
}
