package toolchains

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// Change is how the server differs from the one that a release was built on.
type Change struct {
	// What is a sentence without its full stop.
	What string
	// Gone is set if the release cannot even be started.
	Gone bool
	// NodeLine is the major version of Node that the release had, if that is what changed.
	NodeLine string
}

// Changed returns nil if a release still has the toolchains that it was built for. Their patch releases count as the same.
func (s *Set) Changed(tools []runner.Tool, interpreters []runner.Interpreter) *Change {
	for _, tool := range tools {
		if len(interpreters) == 0 && tool.Root != "" && filepath.Dir(tool.Root) != s.dir {
			if change := s.Changed(nil, s.firstSeen()[tool.Root]); change != nil {
				return change
			}
		}
	}
	for _, was := range interpreters {
		change := &Change{What: fmt.Sprintf("The server no longer has %s %s", was.Language, was.Version), Gone: isGone(was.Program)}
		if was.Language == "Node" {
			change.NodeLine = lineOf(was.Version)
			if now, err := s.onHost(was.Program, askNode); err == nil && lineOf(now.Version) != change.NodeLine {
				change.What = fmt.Sprintf("The server's Node changed from %s to %s", was.Version, now.Version)
				return change
			}
		}
		if change.Gone {
			return change
		}
	}
	for _, tool := range tools {
		if isGone(tool.Root) {
			change := &Change{What: "The server no longer has the toolchain " + filepath.Base(tool.Root), Gone: true}
			if version, isNode := strings.CutPrefix(filepath.Base(tool.Root), nodePrefix); isNode {
				change.NodeLine = lineOf(version)
			}
			return change
		}
	}
	return nil
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return path != "" && errors.Is(err, fs.ErrNotExist)
}

// readFirstSeen stands in for the interpreters of releases that do not name theirs: it returns those that the host had,
// by their root, when it was first asked.
func (s *Set) readFirstSeen() map[string][]runner.Interpreter {
	seen, file := map[string][]runner.Interpreter{}, filepath.Join(s.dir, "host.json")
	if text, err := os.ReadFile(file); err == nil && json.Unmarshal(text, &seen) == nil {
		return seen
	}
	node, _ := s.onHost("node", askNode)
	python, _ := s.onHost("python3", askPython)
	for _, found := range []Toolchain{node, python} {
		seen[found.Tool.Root] = append(seen[found.Tool.Root], found.Interpreters...)
	}
	// If this fails, the next start of the server asks again.
	if text, err := json.Marshal(seen); err == nil && os.MkdirAll(s.dir, 0o755) == nil {
		durable.WriteFile(file, text, 0o644)
	}
	return seen
}
