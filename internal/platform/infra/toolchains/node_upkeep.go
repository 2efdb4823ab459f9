package toolchains

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// keptUnused is how long a downloaded Node stays after its last use. That covers whatever runs on it and is no stored
// release, on any server: a build, a hosted agent, a version that is draining.
const keptUnused = 30 * 24 * time.Hour

// Patched returns the newest downloaded release of a Node's line that is in all the ranges, and notes that it is in use.
// The server's own Node is returned as it is.
func (s *Set) Patched(node Toolchain, ranges ...string) Toolchain {
	if node.Tool.Root == s.nodeRoot(node.Version) {
		if newest, found := s.useLine(node.Version, ranges); found {
			return newest
		}
	}
	return node
}

func (s *Set) useLine(version string, ranges []string) (Toolchain, bool) {
	for _, downloaded := range s.downloadedVersions() {
		if lineOf(downloaded) == lineOf(version) && NodeMatches(downloaded, ranges...) {
			s.noteUse(downloaded)
			return nodeAt(s.nodeRoot(downloaded), downloaded, false), true
		}
	}
	return Toolchain{}, false
}

// lineOf returns the major version, which is also the range of that line's releases.
func lineOf(version string) string {
	major, _, _ := strings.Cut(version, ".")
	return major
}

// useFile has the time of a version's last use. Its folder cannot, since a change to that makes a new layer on Kubernetes.
func (s *Set) useFile(version string) string { return filepath.Join(s.dir, "used-"+version) }

// noteUse can fail only on a disk that is full or broken, which is no reason to stop what uses the Node.
func (s *Set) noteUse(version string) { os.WriteFile(s.useFile(version), nil, 0o644) }

func changedWithin(file string, d time.Duration) bool {
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) < d
}

// Update downloads the newest release of each line of Node that is in use, and removes the releases that are not.
// Needed are the tools of every release of an app that can still be started.
func (s *Set) Update(ctx context.Context, needed []runner.Tool) error {
	_, unlock, err := s.downloading.Lock(ctx, "node")
	if err != nil {
		return err
	}
	defer unlock()

	var used, lines []string
	for _, version := range s.downloadedVersions() {
		if slices.ContainsFunc(needed, func(tool runner.Tool) bool { return filepath.Base(tool.Root) == nodePrefix+version }) {
			s.noteUse(version)
		} else if !changedWithin(s.useFile(version), keptUnused) {
			continue
		}
		used, lines = append(used, version), append(lines, lineOf(version))
	}
	for _, line := range slices.Compact(slices.Clone(lines)) {
		if _, failed := s.installBest(ctx, io.Discard, []string{line}); !errors.Is(failed, errNoRelease) {
			err = errors.Join(err, failed)
		}
	}

	previous := ""
	for _, version := range s.downloadedVersions() {
		awaitsUse := lineOf(version) != lineOf(previous) && slices.Contains(lines, lineOf(version))
		// The downloads take a while, in which a build may have taken up a release that was unused.
		inUse := slices.Contains(used, version) || changedWithin(s.useFile(version), keptUnused)
		if previous = version; !awaitsUse && !inUse {
			err = errors.Join(err, s.removeNode(version))
		}
	}
	return errors.Join(err, s.removeLeftovers())
}

// removeNode moves the folder away first, so that half a Node is never taken for a whole one.
func (s *Set) removeNode(version string) error {
	staging, err := s.newStaging()
	if err != nil {
		return err
	}
	if err = os.Rename(s.nodeRoot(version), filepath.Join(staging, version)); errors.Is(err, os.ErrNotExist) {
		err = nil // Another server was first.
	}
	return errors.Join(err, os.RemoveAll(staging), os.RemoveAll(s.useFile(version)))
}

const stagingPrefix = "staging-"

// newStaging makes a folder for work in progress. Several servers may share the toolchains, so each has its own.
func (s *Set) newStaging() (string, error) {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.dir, stagingPrefix)
}

// removeLeftovers clears up after a server that died.
func (s *Set) removeLeftovers() (err error) {
	entries, _ := os.ReadDir(s.dir) // The folder is made by the first download.
	for _, entry := range entries {
		if path := filepath.Join(s.dir, entry.Name()); strings.HasPrefix(entry.Name(), stagingPrefix) && !changedWithin(path, 2*archiveTime) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
