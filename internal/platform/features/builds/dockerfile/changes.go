package dockerfile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/moby/patternmatcher"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// changes are the files and folders of a layer that no process makes.
type changes struct {
	// onto is the stage that the layer will lie on. A folder in the layer would hide a link there, such as /bin,
	// so each is put where the link leads.
	onto *tree
	// chmod, if set, changes the mode of what is copied.
	chmod func(fs.FileMode) fs.FileMode

	list    []change
	folders map[string]bool
}

type change struct {
	runner.Entry
	// The content is that of source in from, or else text.
	from         *tree
	source, text string
}

// folder adds a folder and those above it, with the modes they have already, and returns where it really is.
func (c *changes) folder(name string, mode fs.FileMode) (string, error) {
	if c.folders[name] {
		return name, nil
	}
	real, err := c.onto.resolve(name)
	if err != nil || real == "/" || c.folders[real] {
		return real, err
	}
	if _, err := c.folder(path.Dir(real), 0o755); err != nil {
		return "", err
	}
	if info, err := c.onto.lstat(real); err == nil && !info.IsDir() {
		return "", fmt.Errorf("%s is a file, where a folder is needed", quoted(real))
	} else if err == nil {
		mode = info.Mode()
	}
	if c.folders == nil {
		c.folders = map[string]bool{}
	}
	c.folders[real] = true
	c.list = append(c.list, change{Entry: runner.Entry{Path: relative(real), Mode: mode | fs.ModeDir, Exact: true}})
	return real, nil
}

// file adds a file or a link.
func (c *changes) file(name string, file change) error {
	folder, err := c.folder(path.Dir(name), 0o755)
	if c.chmod != nil && file.Mode.IsRegular() {
		file.Mode = c.chmod(file.Mode)
	}
	file.Path, file.Exact = relative(path.Join(folder, path.Base(name))), true
	c.list = append(c.list, file)
	return err
}

// copy adds a file as target, or a folder's content inside target. The source has no link in its path.
func (c *changes) copy(from *tree, source, target string, excluded *patternmatcher.PatternMatcher) error {
	return fs.WalkDir(from.FS, relative(source), func(name string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name = path.Join("/", name)
		below := strings.TrimPrefix(name, source)
		hidden, mayHaveMore := from.hides(name)
		if excluded != nil && !hidden && (below != "" || !found.IsDir()) {
			hidden, _ = excluded.MatchesOrParentMatches(relative(cmp.Or(below, path.Base(name))))
			mayHaveMore = !hidden || excluded.Exclusions()
		}
		if hidden && found.IsDir() && !mayHaveMore {
			return fs.SkipDir
		}
		info, err := found.Info()
		switch {
		case hidden || err != nil:
			return err
		case info.IsDir():
			mode := info.Mode()
			if c.chmod != nil {
				mode = c.chmod(mode)
			}
			_, err = c.folder(path.Join(target, below), mode)
			return err
		case info.Mode().IsRegular():
			return c.file(path.Join(target, below), change{Entry: runner.Entry{Mode: info.Mode(), Modified: info.ModTime()}, from: from, source: name})
		case info.Mode()&fs.ModeSymlink != 0:
			text, err := fs.ReadLink(from.FS, relative(name))
			if err != nil {
				return err
			}
			return c.file(path.Join(target, below), change{Entry: runner.Entry{Mode: fs.ModeSymlink}, text: text})
		}
		return nil
	})
}

func (c *changes) entries() iter.Seq2[runner.Entry, error] {
	return func(yield func(runner.Entry, error) bool) {
		for _, next := range c.list {
			if !next.yield(yield) {
				return
			}
		}
	}
}

func (c change) yield(yield func(runner.Entry, error) bool) bool {
	if c.Content = strings.NewReader(c.text); c.from != nil {
		file, err := c.from.Open(relative(c.source))
		if err != nil {
			yield(c.Entry, err)
			return false
		}
		defer file.Close()
		c.Content = file
	}
	return yield(c.Entry, nil)
}

// digest stands for the paths, modes and contents. A stage's files are known by its layers' names, and are not read.
func (c *changes) digest() (string, error) {
	all := sha256.New()
	for _, next := range c.list {
		fmt.Fprintf(all, "%q %o %t %q %q\n", next.Path, next.Mode, next.Deleted, next.source, next.text)
		if next.from != nil && !next.from.isContext() {
			fmt.Fprintln(all, next.from.layers[len(next.from.layers)-1])
		} else if next.from != nil {
			one, err := digestFile(next.from, next.source)
			if err != nil {
				return "", err
			}
			fmt.Fprintln(all, one)
		}
	}
	return fmt.Sprintf("%x", all.Sum(nil)), nil
}

func digestFile(from *tree, name string) (string, error) {
	file, err := from.Open(relative(name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// write returns the layer of the changes that fill makes for a stage, which it leaves as it is.
func (b *Build) write(ctx context.Context, s *Stage, fill func(*changes) error) (layer string, cached bool, err error) {
	onto, err := b.openStage(ctx, s)
	if err != nil {
		return "", false, err
	}
	defer onto.close()
	c := &changes{onto: onto}
	if err := fill(c); err != nil {
		return "", false, err
	}
	digest, err := c.digest()
	if err != nil {
		return "", false, err
	}
	return b.layer(ctx, s, digest, func(layer string) error { return b.Runner.WriteLayer(ctx, b.App, layer, b.Guard(c.entries())) })
}

// change adds such a layer to the stage.
func (b *Build) change(ctx context.Context, s *Stage, fill func(*changes) error) (cached bool, err error) {
	layer, cached, err := b.write(ctx, s, fill)
	s.Layers = append(s.Layers, layer)
	return cached, err
}

// makeFolder gives a stage a folder, unless it has it.
func (b *Build) makeFolder(ctx context.Context, s *Stage, name string) error {
	files, err := b.openStage(ctx, s)
	if err != nil {
		return err
	}
	defer files.close()
	if !files.isFolder(name) {
		_, err = b.change(ctx, s, func(c *changes) error {
			_, err := c.folder(name, 0o755)
			return err
		})
	}
	return err
}
