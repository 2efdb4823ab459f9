package codesync

import (
	"context"
	"fmt"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/gitobj"
	"github.com/ghosty/ghosty/internal/local/folder"
	"github.com/ghosty/ghosty/internal/textmerge"
)

// Pulled is the outcome of Pull.
type Pulled struct {
	Dir    string `json:"dir"`
	Via    Via    `json:"via"`
	Commit string `json:"commit,omitempty"`
	// Changed lists what the pull did to the folder's files.
	Changed   []api.FileChange `json:"changed"`
	Conflicts []Conflict       `json:"conflicts"`
	Notes     []string         `json:"notes,omitempty"`
	// Warnings are about the folder as the pull leaves it. The caller fills them in.
	Warnings []api.Warning `json:"warnings"`
}

// Conflict is a file that both sides changed in ways that do not combine.
type Conflict struct {
	Path string `json:"path"`
	Next string `json:"next"`
}

// yoursDir holds the person's version of each file that could not be merged with the deployed one.
const yoursDir = folder.StateName + "/yours/"

// Pull merges what was deployed since the folder's base with its own edits. Conflicts are part of its result, not an error.
func Pull(ctx context.Context, c *client.Client, dir string, app api.AppRef) (Pulled, error) {
	w, err := open(ctx, c, dir, app)
	if err != nil {
		return Pulled{}, err
	}
	defer w.close()
	if err := w.checkMergeFinished(); err != nil {
		return Pulled{}, err
	}
	if err := w.checkWhole(ctx); err != nil {
		return Pulled{}, err
	}
	b, err := w.baseForPull(ctx)
	if err != nil {
		return Pulled{}, err
	}
	head, theirs, err := w.listFiles(ctx, "")
	if err != nil {
		return Pulled{}, err
	}

	pulled := Pulled{Dir: dir, Commit: head, Changed: []api.FileChange{}, Conflicts: []Conflict{}}
	if head != "" && head != b.commit {
		if err := w.mergeInto(ctx, b, head, theirs, &pulled); err != nil {
			return Pulled{}, err
		}
		if w.isClone {
			if err := w.follow(ctx, head, false); err != nil {
				w.isClone = false
				w.notes = append(w.notes, fmt.Sprintf("The files are up to date, but git's history is not (%v). The next deploy or pull tries again.", err))
			}
		}
	}
	pulled.Via, pulled.Notes = w.via(), w.notes
	return pulled, nil
}

// baseForPull corrects the recorded base, which a lost answer leaves too early and an undone pull too late.
func (w *workdir) baseForPull(ctx context.Context) (base, error) {
	b, err := w.findBase(ctx)
	if err != nil {
		return b, err
	}
	if at, lost := w.undonePull(ctx, b); lost != nil {
		b.commit, w.state.Pulls = w.state.Pulls[at].From, w.state.Pulls[:at]
		b.files, err = w.filesOf(ctx, b.commit)
		return b, err
	}
	if found, err := w.findOwnDeploy(ctx, b); err != nil || !found {
		return b, err
	}
	return w.findBase(ctx)
}

// mergeInto changes the files, and makes head the base. All that it needs has arrived before the first file changes.
func (w *workdir) mergeInto(ctx context.Context, b base, head string, theirs gitobj.Files, pulled *Pulled) (err error) {
	if err := w.disk.canHold(theirs); err != nil {
		return err
	}
	var deleted, written, edited []string
	for _, path := range changedPaths(b.files, theirs) {
		if !theirs[path].Exists() {
			deleted = append(deleted, path)
			continue
		}
		written = append(written, path)
		if original := b.files[path]; original.Exists() {
			if ours, err := w.readLocal(path); err != nil {
				return err
			} else if ours.isText() && !ours.matches(original) {
				edited = append(edited, path)
			}
		}
	}
	u := update{workdir: w, base: b.files, theirs: theirs, pulled: pulled}
	if u.theirTemps, err = w.download(ctx, head, theirs, written); err != nil {
		return err
	}
	if u.baseTemps, err = w.download(ctx, b.commit, b.files, edited); err != nil {
		return err
	}

	// Deletions go first, to clear the way for a folder in a file's place, or the same name in another letter case.
	for _, path := range slices.Concat(deleted, written) {
		if err := u.apply(path); err != nil {
			w.saveState()
			return fmt.Errorf("update %s (pull again once that is mended): %w", path, err)
		}
	}
	w.rememberPull(ctx, b, pulled.Changed)
	return w.advanceBase(head, theirs)
}

// checkMergeFinished keeps conflict markers out of a deploy, and out of another merge.
func (w *workdir) checkMergeFinished() error {
	w.state.Conflicts = slices.DeleteFunc(w.state.Conflicts, func(path string) bool {
		_, err := w.root.Lstat(yoursDir + path)
		ours, _ := w.readLocal(path)
		return err != nil && !textmerge.HasConflictMarks(ours.content)
	})
	if len(w.state.Conflicts) == 0 {
		return w.checkGitIdle()
	}
	return api.Errorf(api.CodeConflict, "The last pull left conflicts that are not settled yet, in %s.", listed(w.state.Conflicts)).
		Then("In each file, keep what is right between the lines %q and %q and remove the marker lines. If it has a copy under %s, keep the right version and delete that copy. Then try again.",
			textmerge.MarkOurs, textmerge.MarkTheirs, yoursDir)
}
