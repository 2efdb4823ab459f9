package repos

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/gitobj"
)

// oldestGit is the minor version of git 2 that brought geometric repacking.
const oldestGit = 32

// FindGit returns the path of a git that the repositories can be kept with.
func FindGit() (string, error) {
	refuse := func(why string) error {
		return api.Errorf(api.CodeCannotStart, "The server keeps apps' code with git, %s.", why).
			Then("Install git 2.%d or later, then start the server again.", oldestGit)
	}
	path, err := exec.LookPath("git")
	if err != nil {
		return "", refuse("which is not installed")
	}
	var major, minor int
	version, _ := exec.Command(path, "version").Output()
	if _, err := fmt.Sscanf(string(version), "git version %d.%d", &major, &minor); err != nil {
		return "", refuse("and " + path + " does not run")
	}
	if major < 2 || major == 2 && minor < oldestGit {
		return "", refuse(fmt.Sprintf("and this one, %d.%d, is too old", major, minor))
	}
	return path, nil
}

// command prepares git to run in the repository, with none of the host's git settings or the server's environment.
func (r repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.git, args...)
	cmd.Dir = r.path
	cmd.WaitDelay = time.Second
	cmd.Env = append([]string{
		"GIT_DIR=.", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C",
		"HOME=" + r.path, "PATH=" + os.Getenv("PATH"),
	}, gitobj.TrustAnyOwner()...)
	return cmd
}

// gitError is git's own account of a failure.
type gitError struct {
	cause  error
	stderr string
}

func (e *gitError) Error() string { return fmt.Sprintf("run git: %v: %s", e.cause, e.stderr) }
func (e *gitError) Unwrap() error { return e.cause }

// run runs git to its end.
func run(cmd *exec.Cmd) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	err := cmd.Run()
	if err == nil {
		return nil
	}
	if strings.Contains(stderr.String(), "No space left on device") {
		err = syscall.ENOSPC
	}
	return &gitError{err, strings.TrimSpace(stderr.String())}
}

func output(cmd *exec.Cmd) (string, error) {
	var stdout strings.Builder
	cmd.Stdout = &stdout
	err := run(cmd)
	return stdout.String(), err
}

// maxPacks is small because every upload adds a pack, and a reader opens the index of each.
const maxPacks = 8

// scheduleRepack merges the small packs in the background once there are many. The work is in proportion to what is new.
func (r repo) scheduleRepack() {
	packs := filepath.Join(r.path, "objects", "pack")
	if entries, _ := os.ReadDir(packs); len(entries) < 2*maxPacks {
		return
	}
	r.repacks.Go(func() {
		ctx, unlock, err := r.locks.Lock(r.background, r.lockName("packs"))
		if err != nil {
			return
		}
		defer unlock()
		removeUnfinishedPacks(packs)
		// Git syncs the new pack before it deletes the old ones, and this kind of repack drops no object.
		err = run(r.command(ctx, "-c", "repack.writeBitmaps=false", "-c", "pack.threads=1",
			"repack", "--geometric=2", "-d", "-n", "-q"))
		if err != nil && r.background.Err() == nil {
			slog.Warn("repack repository", "path", r.path, "error", err)
		}
	})
}

// removeUnfinishedPacks removes what a repack that was killed had written. The caller holds the lock on the packs.
func removeUnfinishedPacks(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "tmp_") || strings.HasPrefix(entry.Name(), ".tmp-") {
			os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
