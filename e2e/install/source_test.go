package install

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

const module = "github.com/ghosty/ghosty"

func TestGoInstallFromAGitURLDeploysAnApp(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.keepGoCaches()
	source, err := filepath.Abs(checkout)
	harness.Check(t, err)
	// The commit has the files as they are now. Its date is fixed, so the same files reuse what was compiled before.
	commit := u.run(`
		(cd "$1" && go mod download)
		git init --quiet --bare ghosty.git
		export GIT_DIR="$HOME/ghosty.git" GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
		git --work-tree="$1" add --all
		git --work-tree="$1" -c user.name=owner -c user.email=owner@example.com commit --quiet --message=Ghosty
		git config --global url."file://$GIT_DIR".insteadOf "https://$2"
		git rev-parse HEAD`, source, module)
	commit = strings.TrimSpace(commit)

	cache := goEnv(t, "GOMODCACHE")
	t.Cleanup(func() { forgetCommit(t, cache, commit) })
	u.Env = append(u.Env, "GOBIN="+u.bin, "CGO_ENABLED=0", "GIT_ALLOW_PROTOCOL=file",
		"GOPRIVATE="+module, "GONOPROXY="+module, "GOSUMDB=off", "GOPROXY=file://"+filepath.Join(cache, "cache", "download"))
	u.run(`go install -modcacherw -ldflags='-s -w' "$1/cmd/...@$2"`, module, commit)
	u.hasThisVersion("ghosty", "ghosty-acp")
	u.startsAPlatform("ghosty")
	u.deploysAnApp("ghosty")
}

// forgetCommit takes the test's own commit out of the module cache, which it shares so that no dependency is compiled again.
func forgetCommit(t *testing.T, cache, commit string) {
	clone := fmt.Sprintf("%x", sha256.Sum256([]byte("git3:https://"+module)))
	for _, pattern := range []string{module + "@*-" + commit[:12], "cache/download/" + module + "/@v/*-" + commit[:12] + ".*", "cache/download/" + module + "/@v/list", "cache/vcs/" + clone + "*"} {
		paths, _ := filepath.Glob(filepath.Join(cache, pattern))
		for _, path := range paths {
			harness.Check(t, os.RemoveAll(path))
		}
	}
}
