package codesync

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ghosty/ghosty/internal/gitobj"
	"github.com/ghosty/ghosty/internal/textmerge"
)

// emptyTree is the tree without files, which every repository knows.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// change is what happened to one file between two versions.
type change struct {
	before, after gitobj.File
	// unmerged is a file that the index has as a conflict.
	unmerged bool
}

// changes runs diff-index or diff-tree, and returns its answer by path.
func (g git) changes(ctx context.Context, command string, args ...string) (map[string]change, error) {
	listing, err := g.run(ctx, nil, slices.Concat([]string{command, "-r", "-z", "--no-renames"}, args, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	version := func(octal, id string) gitobj.File {
		mode, _ := filemode.New(octal)
		return gitobj.File{Mode: mode, ID: plumbing.NewHash(id)}
	}
	changes := map[string]change{}
	// Each change is ":<mode> <mode> <id> <id> <status>", and then its path.
	for entry := range slices.Chunk(splitAtNUL(listing), 2) {
		about := strings.Fields(strings.TrimPrefix(entry[0], ":"))
		changes[entry[1]] = change{before: version(about[0], about[2]), after: version(about[1], about[3]), unmerged: about[4] == "U"}
	}
	return changes, nil
}

// combine returns the version of a file that has two changes to it, and whether there is one.
func (g git) combine(ctx context.Context, ours, theirs change) (gitobj.File, bool) {
	if ours.after == theirs.after {
		return ours.after, true
	}
	var texts [][]byte
	for _, file := range []gitobj.File{ours.before, ours.after, theirs.after} {
		if !file.Mode.IsRegular() && file.Mode != filemode.Executable {
			return gitobj.File{}, false
		}
		text, err := g.run(ctx, nil, "cat-file", "blob", file.ID.String())
		if err != nil || textmerge.IsBinary([]byte(text)) {
			return gitobj.File{}, false
		}
		texts = append(texts, []byte(text))
	}
	merged, clean := textmerge.Merge(texts[0], texts[1], texts[2])
	if !clean {
		return gitobj.File{}, false
	}
	mode := theirs.after.Mode
	if mode == theirs.before.Mode {
		mode = ours.after.Mode
	}
	_, err := g.run(ctx, bytes.NewReader(merged), "hash-object", "-w", "--stdin")
	return gitobj.File{Mode: mode, ID: gitobj.BlobID(merged)}, err == nil
}

// indexEdit collects new entries for an index. Removals go first, to make way for a folder in a file's place.
type indexEdit struct{ removals, additions strings.Builder }

// set gives a path one version, or removes it if the version does not exist.
func (e *indexEdit) set(name string, file gitobj.File) {
	fmt.Fprintf(&e.removals, "0 %s\t%s\x00", gitobj.ID{}, name)
	e.add(name, file, 0)
}

// setConflict gives a path the three versions of a conflict, as a merge by git itself would.
func (e *indexEdit) setConflict(name string, ours, theirs change) {
	e.set(name, gitobj.File{})
	for i, file := range []gitobj.File{ours.before, ours.after, theirs.after} {
		e.add(name, file, i+1)
	}
}

func (e *indexEdit) add(name string, file gitobj.File, stage int) {
	if file.Exists() {
		fmt.Fprintf(&e.additions, "%o %s %d\t%s\x00", uint32(file.Mode), file.ID, stage, name)
	}
}

// apply makes the whole edit in one step.
func (e *indexEdit) apply(ctx context.Context, g git) error {
	_, err := g.run(ctx, strings.NewReader(e.removals.String()+e.additions.String()), "update-index", "-z", "--index-info")
	return err
}

// moveIndex takes a clone's index from one commit to a later one, with what the person staged on top of it.
//
// A staged version may exist nowhere else, so one that does not combine with the commit's is never dropped. After a deploy
// it stays as it is. After a pull it becomes a conflict, because to commit it as it is would undo a collaborator's work.
func (w *workdir) moveIndex(ctx context.Context, from, to string, shipped bool) error {
	from = cmp.Or(from, emptyTree)
	staged, err := w.git.changes(ctx, "diff-index", "--cached", "--ita-invisible-in-index", from)
	if err != nil {
		return err
	}
	committed, err := w.git.changes(ctx, "diff-tree", from, to)
	if err != nil {
		return err
	}

	// A conflict may have been settled by keeping the file as it was, which the commit does not list as a change.
	for name, ours := range staged {
		if _, listed := committed[name]; ours.unmerged && !listed {
			committed[name] = change{before: ours.before, after: ours.before}
		}
	}
	markDisplaced(staged, committed)

	var edit indexEdit
	var kept []string
	for name, theirs := range committed {
		switch ours, isStaged := staged[name]; {
		case !isStaged:
			edit.set(name, theirs.after)
		case ours.unmerged && shipped: // To ship a file settles its conflict.
			edit.set(name, theirs.after)
		case ours.unmerged:
		default:
			if combined, ok := w.git.combine(ctx, ours, theirs); ok {
				edit.set(name, combined)
				continue
			}
			kept = append(kept, name)
			if !shipped {
				edit.setConflict(name, ours, theirs)
			}
		}
	}
	if err := edit.apply(ctx, w.git); err != nil {
		return err
	}
	w.noteStaged(kept, shipped)
	return nil
}

// markDisplaced finds the commit's files that have a staged file where their folder goes, or staged files in their own place.
// To add one would drop those from the index, so it counts as staged for deletion, which is a conflict like any other.
func markDisplaced(staged, committed map[string]change) {
	folders := map[string]bool{}
	for name, ours := range staged {
		for dir := path.Dir(name); dir != "." && ours.after.Exists(); dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for name, theirs := range committed {
		displaced := folders[name]
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			displaced = displaced || staged[dir].after.Exists()
		}
		if displaced && theirs.after.Exists() {
			staged[name] = change{before: theirs.before}
		}
	}
}

func (w *workdir) noteStaged(names []string, shipped bool) {
	slices.Sort(names)
	switch {
	case len(names) == 0:
	case shipped:
		w.notes = append(w.notes, "You had staged another version of "+listed(names)+" than the one that was shipped, and git still has it staged. "+
			"`git diff` shows the difference, and `git add` on a file lets go of its staged version.")
	default:
		w.notes = append(w.notes, "What you had staged of "+listed(names)+" conflicts with a collaborator's work, so git lists it as unmerged. "+
			"Once a file is right, `git add` it or deploy.")
	}
}

// mergeTrees merges two commits in an index of its own. Where they conflict it takes theirs,
// so the person's side of the conflict, which is in the folder's file, shows as an edit not yet committed.
func (w *workdir) mergeTrees(ctx context.Context, shared, ours, theirs string) (string, error) {
	g := w.git.with("GIT_INDEX_FILE=" + w.onDisk(w.tempName()))
	ourChanges, err := g.changes(ctx, "diff-tree", shared, ours)
	if err != nil {
		return "", err
	}
	theirChanges, err := g.changes(ctx, "diff-tree", shared, theirs)
	if err != nil {
		return "", err
	}
	var edit indexEdit
	for name, theirChange := range theirChanges {
		file := theirChange.after
		if ourChange, both := ourChanges[name]; both {
			if combined, ok := g.combine(ctx, ourChange, theirChange); ok {
				file = combined
			}
		}
		edit.set(name, file)
	}
	if _, err := g.output(ctx, "read-tree", ours); err != nil {
		return "", err
	}
	if err := edit.apply(ctx, g); err != nil {
		return "", err
	}
	return g.output(ctx, "write-tree")
}
