package codesync

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

const originMain = "refs/remotes/origin/main"

// fetch brings main into a clone, as the caller and never as whoever git's own settings would sign in.
func (w *workdir) fetch(ctx context.Context, refspec string) error {
	const helper = `!f() { echo username=ghosty; echo "password=$GHOSTY_GIT_TOKEN"; }; f`
	_, err := w.git.with("GHOSTY_GIT_TOKEN="+w.client.Token).run(ctx, nil,
		"-c", "credential.helper=", "-c", "credential.helper="+helper, "-c", "http.followRedirects=false",
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"fetch", "--quiet", "--no-recurse-submodules", w.client.Server+api.GitPath(w.app.AppID), refspec)
	return err
}

// addShipped gives a clone the commit that it just shipped, which saves a fetch. If that fails, follow fetches.
func (w *workdir) addShipped(ctx context.Context, object []byte, pack io.Reader, b base) {
	for _, parent := range gitobj.ParseCommit(object).Parents {
		if parent.String() != b.commit && parent.String() != b.head {
			return
		}
	}
	if _, err := w.git.run(ctx, pack, "unpack-objects", "-q"); err != nil {
		return
	}
	if id, err := w.git.run(ctx, bytes.NewReader(object), "hash-object", "-t", "commit", "-w", "--stdin"); err == nil {
		w.git.ask(ctx, "update-ref", "-m", "ghosty deploy", originMain, strings.TrimSpace(id))
	}
}

// follow moves a clone's HEAD forward to take in a commit whose changes the files already have. It touches no file.
// If HEAD has commits that it lacks, a merge commit joins them: one with the commit's own files, if those were just shipped.
func (w *workdir) follow(ctx context.Context, commit string, shipped bool) error {
	if _, err := w.git.ask(ctx, "merge-base", "--is-ancestor", commit, originMain); err != nil {
		if err := w.fetch(ctx, "+refs/heads/main:"+originMain); err != nil {
			return err
		}
	}
	ctx = context.WithoutCancel(ctx) // A git that is killed here leaves its lock file behind.
	head, shared, target := w.git.commit(ctx, "HEAD"), "", commit
	var err error
	if head != "" {
		if shared, err = w.git.ask(ctx, "merge-base", head, commit); err != nil {
			return errors.New("its history is not the app's")
		}
	}
	if shared != head && shared != commit {
		target, err = w.mergeCommit(ctx, shared, head, commit, shipped)
	}
	if err == nil && shared != commit {
		err = w.moveHead(ctx, head, target, shipped)
	}
	if err != nil {
		return err
	}
	w.state.GitHasBase = true
	return w.saveState()
}

// moveHead moves the index, then the branch. After a pull, what was staged stays so unless main changed that file too.
func (w *workdir) moveHead(ctx context.Context, from, to string, shipped bool) error {
	keptStaged := false
	if !shipped {
		_, err := w.git.ask(ctx, "read-tree", "-m", "-i", from, to)
		keptStaged = err == nil
	}
	if !keptStaged {
		if _, err := w.git.ask(ctx, "read-tree", "--reset", "-i", to); err != nil {
			return err
		}
	}
	_, err := w.git.ask(ctx, "update-ref", "-m", "ghosty", "HEAD", to, from)
	w.git.ask(ctx, "update-index", "-q", "--refresh")
	return err
}

func (w *workdir) mergeCommit(ctx context.Context, shared, ours, theirs string, shipped bool) (_ string, err error) {
	tree := theirs + "^{tree}"
	if !shipped {
		if tree, err = w.mergeTrees(ctx, shared, ours, theirs); err != nil {
			return "", err
		}
	}
	return w.git.ask(ctx,
		"-c", "user.name="+cmp.Or(w.git.config["user.name"], "Ghosty"),
		"-c", "user.email="+cmp.Or(w.git.config["user.email"], "ghosty@localhost"),
		"commit-tree", "--no-gpg-sign", "-p", ours, "-p", theirs, "-m", "Merge the deployed code", tree)
}

// mergeTrees merges two commits in an index of its own. Where they conflict it takes theirs,
// so the person's side of the conflict, which is in the folder's file, shows as an edit not yet committed.
func (w *workdir) mergeTrees(ctx context.Context, shared, ours, theirs string) (string, error) {
	g := w.git.with("GIT_INDEX_FILE=" + w.onDisk(w.tempName()))
	if _, err := g.ask(ctx, "read-tree", "-m", "-i", "--aggressive", shared, ours, theirs); err != nil {
		return "", err
	}
	listing, err := g.run(ctx, nil, "ls-files", "-z", "--unmerged")
	if err != nil {
		return "", err
	}
	// Each line is "<mode> <id> <stage>\t<path>", where the stages 1, 2 and 3 are shared, ours and theirs.
	type version struct{ mode, id string }
	unmerged := map[string]map[string]version{}
	for line := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		about, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		if unmerged[name] == nil {
			unmerged[name] = map[string]version{}
		}
		unmerged[name][fields[2]] = version{fields[0], fields[1]}
	}
	var resolved strings.Builder
	for name, stages := range unmerged {
		fmt.Fprintf(&resolved, "0 %s\t%s\x00", gitobj.ID{}, name)
		if kept, ok := stages["3"]; ok {
			id := cmp.Or(g.mergeBlobs(ctx, stages["1"].id, stages["2"].id, kept.id), kept.id)
			fmt.Fprintf(&resolved, "%s %s\t%s\x00", kept.mode, id, name)
		}
	}
	if _, err := g.run(ctx, strings.NewReader(resolved.String()), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return g.ask(ctx, "write-tree")
}

// mergeBlobs returns the id of a clean merge of three versions of a text, or "" if there is none.
func (g git) mergeBlobs(ctx context.Context, shared, ours, theirs string) string {
	var texts [][]byte
	for _, id := range []string{shared, ours, theirs} {
		text, err := g.run(ctx, nil, "cat-file", "blob", id)
		if err != nil || isBinary([]byte(text)) {
			return ""
		}
		texts = append(texts, []byte(text))
	}
	merged, clean := mergeText(texts[0], texts[1], texts[2])
	if !clean {
		return ""
	}
	id, _ := g.run(ctx, bytes.NewReader(merged), "hash-object", "-w", "--stdin")
	return strings.TrimSpace(id)
}

// checkGitIdle refuses a clone in the middle of a merge or a rebase, whose files are neither side's work.
func (w *workdir) checkGitIdle() error {
	for file, command := range map[string]string{
		"MERGE_HEAD": "merge", "rebase-merge": "rebase", "rebase-apply": "rebase", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert",
	} {
		if _, err := os.Stat(filepath.Join(w.git.gitDir, file)); w.isClone && err == nil {
			return api.Errorf(api.CodeConflict, "Git is in the middle of a %s in this folder.", command).
				Then("Finish it (`git status` says how) or undo it with `git %s --abort`, then try again.", command)
		}
	}
	return nil
}
