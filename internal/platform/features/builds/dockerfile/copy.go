package dockerfile

import (
	"context"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/patternmatcher"
	mode "github.com/tonistiigi/dchapes-mode"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/problem"
)

// copying is a COPY, or that part of an ADD. Its --chown and --link change nothing, since one user owns every file.
type copying struct {
	instructions.SourcesAndDest
	from, chmod string
	exclude     []string
	parents     bool
}

// intoFolder reports whether the destination is written as a folder.
func (c copying) intoFolder() bool {
	return strings.HasSuffix(c.DestPath, "/") || path.Base(c.DestPath) == "." || len(c.SourcePaths)+len(c.SourceContents) > 1
}

func (b *Build) copy(ctx context.Context, s *Stage, c copying) error {
	chmod, err := parseChmod(c.chmod)
	if err != nil {
		return err
	}
	excluded, err := patternmatcher.New(c.exclude)
	if err != nil {
		return err
	}
	from, err := b.open(ctx, c.from)
	if err != nil {
		return err
	}
	defer from.close()
	destination := s.absolute(c.DestPath)
	cached, err := b.change(ctx, s, func(layer *changes) error {
		layer.chmod = chmod
		intoFolder := c.intoFolder() || layer.onto.isFolder(destination)
		place := func(name string, isFolder bool) string {
			if intoFolder && !isFolder {
				return path.Join(destination, path.Base(name))
			}
			return destination
		}
		if intoFolder {
			if _, err := layer.folder(destination, 0o755); err != nil {
				return err
			}
		}
		for _, pattern := range c.SourcePaths {
			sources, err := from.sources(pattern)
			if err != nil {
				return err
			}
			intoFolder = intoFolder || len(sources) > 1
			for _, source := range sources {
				target := place(source.name, source.isFolder)
				if above, _, pivoted := strings.Cut(pattern, "/./"); c.parents && pivoted {
					target = path.Join(destination, strings.TrimPrefix(source.name, path.Join("/", above)))
				} else if c.parents {
					target = path.Join(destination, source.name)
				}
				s.Copied = append(s.Copied, target)
				if err := layer.copy(from, source.real, target, excluded); err != nil {
					return err
				}
			}
		}
		for _, heredoc := range c.SourceContents {
			if err := layer.file(place(heredoc.Path, false), change{Entry: runner.Entry{Mode: 0o644}, text: heredoc.Data}); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		b.Announce(b.current.text, cached)
	}
	return err
}

// source is a file or folder to copy: by the name that matched, and where its links lead.
type source struct {
	name, real string
	isFolder   bool
}

// sources lists what a pattern names. Only one with a wildcard may name nothing.
func (t *tree) sources(pattern string) (found []source, err error) {
	names, err := t.match(pattern)
	for _, name := range names {
		real, err := t.resolve(name)
		if err != nil {
			return nil, err
		}
		info, err := t.lstat(real)
		hidden, mayHaveMore := t.hides(real)
		switch {
		case err == nil && (!hidden || info.IsDir() && mayHaveMore):
			found = append(found, source{name, real, info.IsDir()})
		case hasWildcard(pattern):
		case err == nil:
			return nil, problem.Errorf("%s cannot be copied, because .dockerignore leaves it out.", quoted(pattern)).Then("Take it out of .dockerignore, or do not copy it.")
		case t.isContext():
			return nil, problem.Errorf("The deployed folder has no %s to copy.", quoted(pattern)).
				Then("Write its path from the folder of app.config.json. What .gitignore lists does not ship, nor does .env: have the Dockerfile build such files, and set variables as secrets.")
		default:
			return nil, problem.Errorf("The stage or image has no %s to copy.", quoted(pattern)).Then("Write its path from that image's root, and check that its build makes it.")
		}
	}
	return found, err
}

// parseChmod returns nil for no change.
func parseChmod(text string) (func(fs.FileMode) fs.FileMode, error) {
	if text == "" {
		return nil, nil
	}
	if number, err := strconv.ParseUint(text, 8, 12); err == nil {
		return func(old fs.FileMode) fs.FileMode { return old.Type() | fs.FileMode(number).Perm() }, nil
	}
	set, err := mode.Parse(text)
	if err != nil {
		return nil, problem.Errorf("%s is not a mode.", quoted(text)).Then("Write it as in --chmod=755 or --chmod=u+x.")
	}
	return set.Apply, nil
}
