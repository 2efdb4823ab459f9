package codesync

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/local/folder"
)

// Cloned is the outcome of Clone.
type Cloned struct {
	Dir    string   `json:"dir"`
	Via    Via      `json:"via"`
	Commit string   `json:"commit,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// Clone puts an app's code in a new or empty folder: with its history if git can fetch it, and else as a download.
// If it fails, it leaves the folder as it found it.
func Clone(ctx context.Context, c *client.Client, repo api.Repository, dir string) (cloned Cloned, err error) {
	if repo.Head == "" {
		return cloned, api.Errorf(api.CodeNotDeployed, "The app %s has no code yet.", repo.App).
			Then("Deploy it from the folder where it was made, or start one with `ghosty init %s`.", repo.App)
	}
	entries, err := os.ReadDir(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew || slices.ContainsFunc(entries, isContent) {
		return cloned, notEmpty(dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return cloned, fmt.Errorf("make folder: %w", err)
	}
	w, err := open(ctx, c, dir, api.AppRef{App: repo.App, AppID: repo.AppID})
	if err != nil {
		return cloned, err
	}
	if _, err := w.root.Lstat(stateFile); err == nil {
		w.close()
		return cloned, notEmpty(dir) // Another clone filled it while this one waited for the lock.
	}
	cloned, err = w.clone(ctx, repo)
	w.close()
	if err != nil {
		removeContent(dir, "")
		if isNew {
			os.Remove(dir)
		}
	}
	cloned.Dir = dir
	return cloned, err
}

func notEmpty(dir string) error {
	return api.Errorf(api.CodeFolderNotEmpty, "%s already exists, and is not an empty folder.", dir).
		Then("Choose a new or empty folder with --dir. To update a folder that already has this app, run `ghosty pull` in it.")
}

// isContent is false for the files that a desktop leaves in any folder it shows.
func isContent(entry fs.DirEntry) bool {
	return !slices.Contains([]string{".DS_Store", "Thumbs.db", "desktop.ini"}, entry.Name())
}

// removeContent empties a folder that was empty before the clone began.
func removeContent(dir, except string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if isContent(entry) && entry.Name() != except {
			os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

func (w *workdir) clone(ctx context.Context, repo api.Repository) (Cloned, error) {
	head, files, err := w.listFiles(ctx, repo.Head)
	if err != nil {
		return Cloned{}, err
	}
	if err := w.disk.canHold(files); err != nil {
		return Cloned{}, err
	}
	cloned := Cloned{Via: ViaDownload, Commit: head}
	if repo.Deleted {
		cloned.Notes = append(cloned.Notes, "This app was deleted, and this is its last code. Within 7 days `ghosty undelete` brings it back with its data. `ghosty provision` in the folder makes a new, empty app for it.")
	}
	if w.git.installed() {
		err := w.cloneWithGit(ctx, head)
		if err == nil {
			cloned.Via = ViaGit
			w.state.Base, w.state.GitHasBase, w.cache = head, true, cache{Commit: head, Files: files}
			w.saveCache()
			return cloned, w.saveState()
		}
		removeContent(w.dir, folder.StateName)
		cloned.Notes = append(cloned.Notes, fmt.Sprintf("The history could not be fetched (%v), so this is a download. Deploy and pull work the same.", err))
	}
	return cloned, w.mergeInto(ctx, base{}, head, files, &Pulled{})
}

// neverCommitted keeps `git add` away from what the server would refuse.
const neverCommitted = `.ghosty/
node_modules
.[eE][nN][vV]*
!.env*.example
!.env*.sample
!.env*.template
`

func (w *workdir) cloneWithGit(ctx context.Context, head string) error {
	helper := "credential." + w.client.Server + ".helper"
	steps := [][]string{
		{"init", "--quiet", "--initial-branch=main", "--object-format=sha1"},
		{"remote", "add", "origin", w.client.Server + api.GitPath(w.app.AppID)},
		// The files are to be as the server runs them, whatever this computer's habit.
		{"config", "core.autocrlf", "false"},
		{"config", "core.eol", "lf"},
		// The empty entry turns off other helpers, which would keep a copy of the token or ask for a password.
		{"config", "--add", helper, ""},
		{"config", "--add", helper, helperScript()},
	}
	if w.git.config["pull.rebase"] == "" && w.git.config["pull.ff"] == "" {
		steps = append(steps, []string{"config", "pull.rebase", "false"}) // Without a choice, git pull refuses to merge.
	}
	for _, step := range steps {
		if _, err := w.git.output(ctx, step...); err != nil {
			return err
		}
	}
	if err := w.root.MkdirAll(".git/info", 0o777); err != nil {
		return err
	}
	if err := w.root.WriteFile(".git/info/exclude", []byte(neverCommitted), 0o666); err != nil {
		return err
	}
	if err := w.addPushHook(); err != nil {
		return err
	}
	if err := w.fetch(ctx, "+refs/heads/*:refs/remotes/origin/*"); err != nil {
		return err
	}
	if _, err := w.git.output(ctx, "reset", "--quiet", "--hard", head, "--"); err != nil {
		return err
	}
	_, err := w.git.output(ctx, "branch", "--quiet", "--set-upstream-to=origin/main")
	return err
}
