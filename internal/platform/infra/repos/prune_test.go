package repos

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestPruningDropsOnlyWhatNothingNeeds(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	first := save(t, s, on(""), "a=first")
	main := save(t, s, on(first.ID), "a=second")
	commits := map[string]string{}
	for _, name := range []string{"open", "gone", "named"} {
		change := on(main.ID)
		change.Preview = name
		commits[name] = save(t, s, change, "a="+name).ID
	}
	check(t, s.RemovePreview(ctx, app, "gone"))
	check(t, s.RemovePreview(ctx, app, "named"))
	commits["first"], commits["second"] = first.ID, main.ID

	pruneAWeekLater := func(keep ...string) {
		t.Helper()
		os.Remove(filepath.Join(s.repo(app).path, prunedFile))
		check(t, os.Chtimes(filepath.Join(s.repo(app).path, "HEAD"), time.Time{}, time.Now().Add(-pruneEvery-time.Hour)))
		check(t, s.Prune(ctx, func(context.Context, string) ([]string, error) { return keep, nil }))
		fsck(t, s)
	}
	expectGone := func(gone map[string]bool) {
		t.Helper()
		for name, commit := range commits {
			var content []byte
			files, err := s.FS(app, commit)
			if err == nil {
				content, err = fs.ReadFile(files, "a")
			}
			if (string(content) == name) == gone[name] {
				t.Errorf("%s holds %q (%v)", name, content, err)
			}
		}
	}

	upload, err := s.repo(app).receive(ctx, nil)
	check(t, err)
	pruneAWeekLater()
	expectGone(nil)
	upload.Close()

	pruneAWeekLater(commits["named"], first.ID)
	expectGone(map[string]bool{"gone": true})
	pruneAWeekLater(commits["gone"])
	expectGone(map[string]bool{"gone": true, "named": true})
	save(t, s, on(main.ID), "a=gone")
	fsck(t, s)
}
