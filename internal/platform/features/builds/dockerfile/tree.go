package dockerfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

const maxLinks = 40

// tree is a stage's files, or the app's own. Its methods take absolute paths.
type tree struct {
	fs.FS
	// closer and layers are a stage's, and ignored is the app's .dockerignore.
	closer  io.Closer
	layers  []string
	ignored *patternmatcher.PatternMatcher
}

func contextTree(source fs.FS, dockerfile string) (*tree, error) {
	text, err := readSmall(source, dockerfile+".dockerignore")
	if errors.Is(err, fs.ErrNotExist) {
		text, err = readSmall(source, ".dockerignore")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	patterns, err := ignorefile.ReadAll(bytes.NewReader(text))
	t := &tree{FS: source}
	if err == nil {
		t.ignored, err = patternmatcher.New(patterns)
	}
	if err != nil {
		return nil, fmt.Errorf("read .dockerignore: %w", err)
	}
	return t, nil
}

func (t *tree) isContext() bool { return t.closer == nil }

func (t *tree) close() {
	if !t.isContext() {
		t.closer.Close()
	}
}

// relative spells an absolute path as an fs.FS does.
func relative(name string) string { return path.Join(".", path.Join("/", name)) }

func (t *tree) lstat(name string) (fs.FileInfo, error) { return fs.Lstat(t.FS, relative(name)) }

// resolve follows every link in a path, as a process whose root is the tree would. What does not exist is taken as written.
func (t *tree) resolve(name string) (string, error) {
	at := "/"
	for links := 0; name != ""; {
		var part string
		part, name, _ = strings.Cut(name, "/")
		next := path.Join(at, part)
		if info, err := t.lstat(next); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			at = next
			continue
		}
		target, err := fs.ReadLink(t.FS, relative(next))
		if links++; err != nil || links > maxLinks {
			return "", errors.Join(err, fmt.Errorf("the link %s leads nowhere", quoted(next)))
		}
		if name = target + "/" + name; path.IsAbs(target) {
			at = "/"
		}
	}
	return at, nil
}

func (t *tree) isFolder(name string) bool {
	real, err := t.resolve(name)
	info, statErr := t.lstat(real)
	return err == nil && statErr == nil && info.IsDir()
}

// hides reports whether .dockerignore leaves out a path, and whether it may let in something below it all the same.
func (t *tree) hides(name string) (hidden, mayHaveMore bool) {
	if t.ignored == nil || name == "/" {
		return false, true
	}
	hidden, _ = t.ignored.MatchesOrParentMatches(relative(name))
	return hidden, !hidden || t.ignored.Exclusions()
}

func hasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// match lists the paths that a source names.
func (t *tree) match(pattern string) (names []string, err error) {
	if pattern = path.Join("/", pattern); !hasWildcard(pattern) {
		return []string{pattern}, nil
	}
	folder, rest := doublestar.SplitPattern(pattern)
	real, err := t.resolve(folder)
	if err != nil {
		return nil, err
	}
	below, err := fs.Sub(t.FS, relative(real))
	if err != nil {
		return nil, err
	}
	names, err = doublestar.Glob(below, rest, doublestar.WithNoFollow())
	for i := range names {
		names[i] = path.Join(folder, names[i])
	}
	slices.Sort(names)
	return names, err
}
