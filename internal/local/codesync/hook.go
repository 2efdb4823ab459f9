package codesync

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// HookCommand is the hidden subcommand of ghosty that git runs before a clone pushes.
const HookCommand = "git-pre-push"

const hookScript = `#!/bin/sh
# Keeps files that the Ghosty server would refuse, such as .env, from leaving this computer.
case "$2" in *%s) %s ;; esac
`

// addPushHook gives a new clone a pre-push hook, unless the person's git template has given it one.
// Where core.hooksPath names another folder, git never runs it. The server refuses such a push all the same.
func (w *workdir) addPushHook() error {
	const hook = ".git/hooks/pre-push"
	if _, err := w.root.Lstat(hook); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// A template may make this folder a link to hooks that the person's other repositories share.
	if info, err := w.root.Lstat(".git/hooks"); err == nil && !info.IsDir() {
		return nil
	}
	if err := w.root.MkdirAll(".git/hooks", 0o777); err != nil {
		return err
	}
	return w.root.WriteFile(hook, fmt.Appendf(nil, hookScript, api.GitPath(w.app.AppID), runGhosty(HookCommand)), 0o777)
}

// CheckPush is the pre-push hook, run in the clone. It refuses commits that the remote lacks and that hold a file which never travels.
// Each line of updates is "<local ref> <local id> <remote ref> <remote id>".
func CheckPush(ctx context.Context, remote string, updates io.Reader) error {
	var pushed []string
	lines := bufio.NewScanner(updates)
	for lines.Scan() {
		// The local ref is as it was typed, and may have spaces. A deletion has no local id.
		if fields := strings.Fields(lines.Text()); len(fields) >= 4 && fields[0] != "(delete)" {
			pushed = append(pushed, fields[len(fields)-3])
		}
	}
	if err := lines.Err(); err != nil || len(pushed) == 0 {
		return err
	}
	names, err := git{program: "git"}.pathsIn(ctx, append(pushed, "--not", "--remotes="+remote, "--")...)
	if names = slices.DeleteFunc(names, gitobj.Travels); err != nil || len(names) == 0 {
		return err
	}
	slices.Sort(names)
	return api.Errorf(api.CodeInvalidInput, "These commits hold %s, which must stay on this computer. Nothing was sent.", listed(slices.Compact(names))).
		Then("Run `ghosty deploy`, which ships your work without such files, or take them out of every commit that has them.")
}
