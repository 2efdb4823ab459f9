package repos

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/clip"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// Version is the files of one commit, with their ids.
type Version struct{ treeFS }

// Version has no files for the commit "".
func (s *Store) Version(appID, commit string) (Version, error) {
	objects := readObjects(s.repo(appID).path)
	found, err := objects.named(commit)
	return Version{treeFS{objects, found.Tree}}, err
}

// File returns what is at a path, which may be nothing, with its content unless it is a folder. A link is not followed.
func (v Version) File(path string) (Edit, error) {
	found, err := v.find("read", path, false)
	if errors.Is(err, fs.ErrNotExist) {
		return Edit{}, nil
	} else if err != nil {
		return Edit{}, err
	} else if found.IsDir() {
		return Edit{File: found.file}, nil
	}
	content, err := v.objects.blob(found.file.ID)
	return Edit{found.file, content}, err
}

// Search finds the lines that hold some text, in any case, in the text files of a commit under a folder, which may be "".
func (s *Store) Search(ctx context.Context, appID, commit, folder, text string) (found api.Matches, err error) {
	const mostMatches, longestLine = 100, 200
	found.Matches = []api.Match{}
	if id, _ := gitobj.ParseID(commit); id.IsZero() {
		return found, nil
	}
	start := &firstBytes{room: 4 << 20}
	cmd := s.repo(appID).command(ctx, "grep", "--threads=1", "-I", "-n", "-z", "-i", "-F", "-e", text, commit, "--", ":(literal)"+folder)
	cmd.Stdout = start
	err = run(cmd)
	if exit, ran := errors.AsType[*exec.ExitError](err); start.overflowed || ran && exit.ExitCode() == 1 {
		err = nil // That status says that nothing matched.
	}
	found.Truncated = start.overflowed
	for line := range strings.Lines(string(start.data)) {
		if len(found.Matches) == mostMatches {
			found.Truncated = true
			break
		}
		if parts := strings.SplitN(line, "\x00", 3); len(parts) == 3 {
			number, _ := strconv.Atoi(parts[1])
			found.Matches = append(found.Matches, api.Match{
				Path: strings.TrimPrefix(parts[0], commit+":"), Line: number, Text: clip.Marked(strings.TrimSpace(parts[2]), longestLine),
			})
		}
	}
	return found, err
}
