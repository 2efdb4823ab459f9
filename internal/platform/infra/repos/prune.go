package repos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	pruneEvery = 7 * 24 * time.Hour
	// prunedFile is in a repository, and has the time of its last pruning.
	prunedFile = "pruned"
	// keptRefs are hidden as previews' refs are. No preview's name has two dashes together.
	keptRefs = previewRefs + "kept--"
)

// Prune deletes the objects that no branch, tag or preview leads to, nor any commit that keep lists.
// It visits each repository once a week, and leaves one that is taking an upload for the next call.
func (s *Store) Prune(ctx context.Context, keep func(ctx context.Context, appID string) ([]string, error)) error {
	apps, err := s.Apps()
	for _, appID := range apps {
		r := s.repo(appID)
		last, missing := os.Stat(filepath.Join(r.path, prunedFile))
		if missing != nil {
			last, missing = os.Stat(filepath.Join(r.path, "HEAD"))
		}
		if missing != nil || time.Since(last.ModTime()) < pruneEvery || ctx.Err() != nil {
			continue
		}
		if failure := r.prune(ctx, func() ([]string, error) { return keep(ctx, appID) }); failure != nil {
			err = errors.Join(err, fmt.Errorf("prune the repository of %s: %w", appID, failure))
		}
	}
	return err
}

// joinUploads waits for a pruning, and then keeps one off: an upload may build on objects that nothing leads to yet.
func (r repo) joinUploads(ctx context.Context) (leave func(), err error) {
	_, unlock, err := r.locks.Lock(ctx, r.lockName("pruning"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	_, leave, err = r.locks.Join(r.lockName("uploads"))
	return leave, err
}

func (r repo) prune(ctx context.Context, keep func() ([]string, error)) error {
	for _, name := range []string{"packs", "pruning"} {
		held, unlock, err := r.locks.Lock(ctx, r.lockName(name))
		if err != nil {
			return err
		}
		defer unlock()
		ctx = held
	}
	if uploads, _, err := r.locks.Holders(r.lockName("uploads")); uploads > 0 || err != nil {
		return err
	}
	commits, err := keep()
	if err == nil {
		err = r.keepOnly(ctx, commits)
	}
	if err != nil {
		return err
	}
	// Loose objects are commits, and go first so that none outlives its files.
	if err := run(r.command(ctx, "prune", "--expire=now")); err != nil {
		return err
	}
	removeUnfinishedPacks(filepath.Join(r.path, "objects", "pack"))
	if err := run(r.command(ctx, "-c", "repack.writeBitmaps=false", "-c", "pack.threads=1", "repack", "-a", "-d", "-n", "-q")); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.path, prunedFile), nil, 0o600)
}

// keepOnly gives a ref to each of the commits that the repository has and no other ref leads to.
func (r repo) keepOnly(ctx context.Context, commits []string) error {
	git := func(input string, args ...string) (string, error) {
		cmd := r.command(ctx, args...)
		cmd.Stdin = strings.NewReader(input)
		return output(cmd)
	}
	deletions, err := git("", "for-each-ref", "--format=delete %(refname)", keptRefs+"*")
	if err == nil {
		_, err = git(deletions, "update-ref", "--stdin")
	}
	if err != nil {
		return err
	}
	unreferenced, err := git(strings.Join(commits, "\n"), "rev-list", "--ignore-missing", "--stdin", "--not", "--all")
	if err != nil {
		return err
	}
	var updates strings.Builder
	for _, commit := range strings.Fields(unreferenced) {
		fmt.Fprintf(&updates, "update %s%s %[2]s\n", keptRefs, commit)
	}
	_, err = git(updates.String(), "-c", "core.fsync=reference", "update-ref", "--stdin")
	return err
}
