package codesync

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// pastPull is a pull into a person's own repository. To their git its changes are edits like any other, which a
// switch of branch, a stash or a reset takes away. A deploy after that would take them from the live app too.
type pastPull struct {
	// From is the base before the pull. Head and Branch are where their repository was.
	From   string `json:"from"`
	Head   string `json:"head"`
	Branch string `json:"branch"`
	// Before has the base's id for some of the files that the pull changed, and "" for those it added.
	Before map[string]string `json:"before"`
}

const maxPulls, maxPulledFiles = 10, 20

func (w *workdir) inOwnRepository() bool { return !w.isClone && w.git.installed() && w.git.top != "" }

// branch names what is checked out, without starting git.
func (w *workdir) branch() string {
	head, _ := os.ReadFile(filepath.Join(w.git.gitDir, "HEAD"))
	return strings.TrimSpace(string(head))
}

func (w *workdir) rememberPull(ctx context.Context, b base, changed []api.FileChange) {
	if !w.inOwnRepository() || len(changed) == 0 {
		return
	}
	pull := pastPull{From: b.commit, Head: w.git.commit(ctx, "HEAD"), Branch: w.branch(), Before: map[string]string{}}
	for _, change := range changed[:min(len(changed), maxPulledFiles)] {
		pull.Before[change.Path] = gitobj.FormatID(b.files[change.Path].ID)
	}
	if pull.Head != "" {
		w.state.Pulls = append(w.state.Pulls[max(0, len(w.state.Pulls)-maxPulls+1):], pull)
	}
}

// undonePull finds the earliest pull whose changes are gone, and names them. A commit to those files since the pull
// shows that the person meant it.
func (w *workdir) undonePull(ctx context.Context, b base) (at int, lost []string) {
	if !w.inOwnRepository() {
		return 0, nil
	}
	for at, pull := range w.state.Pulls {
		if lost = w.lostFrom(pull, b); lost == nil {
			continue
		}
		args := []string{"--literal-pathspecs", "rev-list", "--max-count=1", "--full-history", pull.Head + "..HEAD", "--"}
		if commit, err := w.git.output(ctx, append(args, lost...)...); err == nil && commit == "" {
			return at, lost
		}
	}
	return 0, nil
}

// lostFrom lists the files that are as they were before a pull, if that looks like git's doing and not the person's:
// the branch is another, or every file that the pull changed is back. A stash leaves the files that it added.
func (w *workdir) lostFrom(pull pastPull, b base) (lost []string) {
	reverted, kept := false, false
	for _, path := range slices.Sorted(maps.Keys(pull.Before)) {
		before, _ := gitobj.ParseID(pull.Before[path])
		now, err := w.readLocal(path)
		switch {
		case err != nil || b.files[path].ID == before:
		case before.IsZero() && !now.exists:
			lost = append(lost, path)
		case now.matches(gitobj.File{ID: before}):
			lost, reverted = append(lost, path), true
		case !before.IsZero():
			kept = true
		}
	}
	if pull.Branch != w.branch() || reverted && !kept {
		return lost
	}
	return nil
}

func pullUndone(lost []string) error {
	return api.Errorf(api.CodeFolderBehind, "This folder is behind: it no longer has a collaborator's changes to %s, as happens after git switches branch, stashes or resets. Nothing was deployed.", listed(lost)).
		Then("Run `ghosty pull` (or call the pull_app tool) to bring them back, then deploy again. To take them out on purpose, pull, commit them, and then undo them.")
}
