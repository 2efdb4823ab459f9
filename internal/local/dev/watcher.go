package dev

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/local/codesync"
)

const pollTime = 250 * time.Millisecond

// watcher notices changes to the files that a deploy would ship, and to the env files.
// It polls, which works the same on every system and on shared drives.
type watcher struct {
	dir   string
	stamp func() (codesync.Stamps, error)
	seen  codesync.Stamps
	// buildWrites is whether files changed during the last build.
	buildWrites bool
}

func newWatcher(ctx context.Context, dir string) (*watcher, error) {
	stamp, err := codesync.Stamper(ctx, dir)
	return &watcher{dir: dir, stamp: stamp}, err
}

func (w *watcher) snapshot() codesync.Stamps {
	stamps, err := w.stamp()
	if err != nil {
		return w.seen // A file is being replaced: the next look will do.
	}
	for _, name := range envFiles {
		if info, err := os.Stat(filepath.Join(w.dir, name)); err == nil {
			stamps[name] = [2]int64{info.Size(), info.ModTime().UnixNano()}
		}
	}
	return stamps
}

// reset takes the files as they are now for unchanged.
func (w *watcher) reset() { w.seen = w.snapshot() }

func (w *watcher) changes(now codesync.Stamps) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(w.seen))
	return slices.DeleteFunc(names, func(name string) bool { return now[name] == w.seen[name] })
}

// ignoreBuildOutput keeps a build's own output from causing builds for ever. A file that changed during one build may be
// a person's edit, so it counts. When files change during the next build as well, they are taken for output.
func (w *watcher) ignoreBuildOutput() {
	now := w.snapshot()
	wrote := len(w.changes(now)) > 0
	if wrote && w.buildWrites {
		w.seen = now
	}
	w.buildWrites = wrote
}

// await reports whether a file that matters changed before ctx ended. It waits for a burst of changes to finish.
func (w *watcher) await(ctx context.Context, matters func(name string) bool) bool {
	for changed := false; ; {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pollTime):
		}
		now := w.snapshot()
		changing := slices.ContainsFunc(w.changes(now), matters)
		if changed && !changing {
			return true
		}
		changed, w.seen = changing, now
	}
}

// anyFile is every file but those that a running app is likely to write.
func anyFile(name string) bool {
	return !slices.Contains([]string{".log", ".pid", ".pyc", ".db", ".db-wal", ".db-shm", ".db-journal", ".sqlite", ".sqlite3"}, path.Ext(name))
}

// isSetting is a file that a tool which reloads by itself does not know about.
func isSetting(name string) bool {
	return name == appconfig.FileName || slices.Contains(envFiles, name) || slices.Contains(buildplan.DependencyFiles(), name) || strings.HasPrefix(name, "migrations/")
}
