package codesync

import (
	"bytes"
	"cmp"
	"context"
	"errors"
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
		w.git.output(ctx, "update-ref", "-m", "ghosty deploy", originMain, strings.TrimSpace(id))
	}
}

// follow moves a clone's HEAD forward to take in a commit whose changes the files already have. It touches no file.
// If HEAD has commits that it lacks, a merge commit joins them: one with the commit's own files, if those were just shipped.
func (w *workdir) follow(ctx context.Context, commit string, shipped bool) error {
	if _, err := w.git.output(ctx, "merge-base", "--is-ancestor", commit, originMain); err != nil {
		if err := w.fetch(ctx, "+refs/heads/main:"+originMain); err != nil {
			return err
		}
	}
	ctx = context.WithoutCancel(ctx) // A git that is killed here leaves its lock file behind.
	head, shared, target := w.git.commit(ctx, "HEAD"), "", commit
	var err error
	if head != "" {
		if shared, err = w.git.output(ctx, "merge-base", head, commit); err != nil {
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

// moveHead moves the index, then the branch. If it is interrupted between the two, it can be repeated.
func (w *workdir) moveHead(ctx context.Context, from, to string, shipped bool) error {
	if err := w.moveIndex(ctx, from, to, shipped); err != nil {
		return err
	}
	_, err := w.git.output(ctx, "update-ref", "-m", "ghosty", "HEAD", to, from)
	w.git.output(ctx, "update-index", "-q", "--unmerged", "--refresh")
	return err
}

func (w *workdir) mergeCommit(ctx context.Context, shared, ours, theirs string, shipped bool) (_ string, err error) {
	tree := theirs + "^{tree}"
	if !shipped {
		if tree, err = w.mergeTrees(ctx, shared, ours, theirs); err != nil {
			return "", err
		}
	}
	return w.git.output(ctx,
		"-c", "user.name="+cmp.Or(w.git.config["user.name"], "Ghosty"),
		"-c", "user.email="+cmp.Or(w.git.config["user.email"], "ghosty@localhost"),
		"commit-tree", "--no-gpg-sign", "-p", ours, "-p", theirs, "-m", "Merge the deployed code", tree)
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
