package codesync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/gitobj"
)

const maxEarlier = 200

// base is the commit of main that a folder builds on. The zero value is for a folder that builds on none.
type base struct {
	commit string
	files  gitobj.Files
	// head is a clone's HEAD.
	head string
}

func (w *workdir) findBase(ctx context.Context) (b base, err error) {
	b.commit = w.state.Base
	if w.isClone && b.commit != "" && !w.state.GitHasBase {
		w.isClone = w.follow(ctx, b.commit, false) == nil
	}
	if w.isClone {
		// Git is asked every time, since a plain git pull, push or switch moves the base too.
		shared, err := w.git.output(ctx, "merge-base", "HEAD", originMain)
		b.head = w.git.commit(ctx, "HEAD")
		// A branch whose history is not the app's is like a person's own repository.
		unrelated := err != nil && b.head != "" && w.git.commit(ctx, originMain) != ""
		if unrelated {
			w.isClone = false
		} else {
			b.commit = shared
		}
	}
	b.files, err = w.filesOf(ctx, b.commit)
	return b, err
}

func (w *workdir) filesOf(ctx context.Context, commit string) (gitobj.Files, error) {
	switch commit {
	case "":
		return nil, ctx.Err()
	case w.cache.Commit:
		return w.cache.Files, nil
	}
	_, files, err := w.listFiles(ctx, commit)
	if api.CodeOf(err) == api.CodeNotFound {
		return nil, nil // The server was restored from a backup older than the commit.
	}
	return files, err
}

// listFiles asks for the files of a commit, or of main's latest if it is "".
func (w *workdir) listFiles(ctx context.Context, commit string) (string, gitobj.Files, error) {
	list, err := client.Call(ctx, w.client, api.ListFiles, api.ListFilesInput{AppRef: w.app, Commit: commit})
	if err != nil {
		return "", nil, err
	}
	files := make(gitobj.Files, len(list.Files))
	for _, file := range list.Files {
		mode, err := filemode.New(file.Mode)
		id, ok := gitobj.ParseID(file.ID)
		if err != nil || !ok || !mode.IsFile() || !gitobj.Travels(file.Path) {
			return "", nil, fmt.Errorf("the server listed %q, which cannot be part of an app", file.Path)
		}
		files[file.Path] = gitobj.File{Mode: mode, ID: id}
	}
	if _, ok := gitobj.ParseID(list.Commit); !ok {
		return "", nil, fmt.Errorf("the server named %q as a commit", list.Commit)
	}
	return list.Commit, files, nil
}

// advanceBase records that the folder's files now build on a later commit. Files may be nil if they are not at hand.
func (w *workdir) advanceBase(commit string, files gitobj.Files) error {
	if earlier := w.state.Earlier; w.state.Base != "" && w.state.Base != commit {
		w.state.Earlier = append(earlier[max(0, len(earlier)-maxEarlier+1):], w.state.Base)
	}
	w.state.Base, w.state.GitHasBase, w.state.Sent = commit, false, nil
	if err := w.saveState(); err != nil {
		return err
	}
	if files != nil {
		w.cache.Commit, w.cache.Files = commit, files
		w.saveCache()
	}
	return nil
}

// findOwnDeploy corrects the base from main's history, and reports whether it did.
func (w *workdir) findOwnDeploy(ctx context.Context, b base) (found bool, err error) {
	list, err := client.Call(ctx, w.client, api.ListCommits, api.ListCommitsInput{AppRef: w.app, After: b.commit})
	switch {
	case err != nil:
		return false, err
	case list.Forgotten:
		err := w.rewindBase(ctx)
		return err == nil, err
	default:
		return w.catchUp(ctx, b, list)
	}
}

// rewindBase goes back to the last base that a restored server still has. The work since then becomes the folder's own
// edits, where a pull from the forgotten base would take it for something that a collaborator had undone.
func (w *workdir) rewindBase(ctx context.Context) error {
	list, err := client.Call(ctx, w.client, api.ListCommits, api.ListCommitsInput{AppRef: w.app})
	if err != nil {
		return err
	}
	if w.isClone {
		w.isClone = w.fetch(ctx, "+refs/heads/main:"+originMain) == nil
	}
	bases := append(w.state.Earlier, w.state.Base)
	w.state.Base, w.state.Earlier, w.state.Pulls = "", nil, nil
	for at, earlier := range slices.Backward(bases) {
		if slices.ContainsFunc(list.Commits, func(commit api.Commit) bool { return commit.ID == earlier }) {
			w.state.Base, w.state.Earlier = earlier, bases[:at]
			break
		}
	}
	return w.saveState()
}

// catchUp looks among main's commits after the base for one that this folder already builds on, and advances to it.
func (w *workdir) catchUp(ctx context.Context, b base, list api.CommitList) (found bool, err error) {
	if len(list.Commits) == 0 {
		return false, nil
	}
	// One is a deploy whose answer never came, or a commit that went by git push.
	ownCommits, ownTrees := w.ownHistory(ctx)
	at := slices.IndexFunc(list.Commits, func(commit api.Commit) bool {
		return slices.Contains(w.state.Sent, commit.Tree) || slices.Contains(ownCommits, commit.ID)
	})
	// A fresh checkout of a team's own repository has no base, but its history may hold a version that was shipped.
	// The earliest commit with those files is taken, since a later one undid something on purpose.
	if at < 0 && b.commit == "" {
		earliest := map[string]int{}
		for i, commit := range list.Commits {
			earliest[commit.Tree] = i
		}
		if own := slices.IndexFunc(ownTrees, func(tree string) bool { _, ok := earliest[tree]; return ok }); own >= 0 {
			at = earliest[ownTrees[own]]
		}
	}
	if at < 0 {
		return false, nil
	}
	if id, ok := gitobj.ParseID(list.Commits[at].ID); ok {
		return true, w.advanceBase(id.String(), nil)
	}
	return false, nil
}

// ownHistory returns the latest commits of the repository around the folder, and the folder's tree in each.
func (w *workdir) ownHistory(ctx context.Context) (commits, trees []string) {
	if !w.git.installed() || w.git.top == "" {
		return nil, nil
	}
	listing, _ := w.git.output(ctx, "rev-list", "--topo-order", "--max-count=500", "HEAD", "--")
	commits = strings.Fields(listing)
	if len(commits) > 0 {
		listing, _ = w.git.run(ctx, strings.NewReader(strings.Join(commits, ":./\n")+":./\n"), "cat-file", "--batch-check=%(objectname)")
	}
	return commits, strings.Fields(listing)
}
