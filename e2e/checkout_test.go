package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// checkout is one person's folder of the public static site "site".
type checkout struct {
	*testing.T
	platform *harness.Platform
	computer *harness.Computer
	dir, url string
}

// shipSite starts a platform and deploys the site as its owner.
func shipSite(t *testing.T, files harness.Files) checkout {
	p := harness.Quickstart(t)
	all := harness.Files{"index.html": "one\ntwo\nthree\nfour\nfive\n"}
	maps.Copy(all, files)
	dir, url := p.Owner.Deploy("site", all)
	return checkout{t, p, p.Owner, dir, url}
}

// collaborator adds one, whose computer has git or has not, and clones the site there.
func (c checkout) collaborator(hasGit bool) checkout {
	c.Helper()
	other := c
	other.computer, other.dir = c.platform.Join("demo", "member@example.com", store.RoleMember), filepath.Join(c.TempDir(), "site")
	c.computer.OK(c.dir, "collaborators", "add", "member@example.com")
	via := "git"
	if !hasGit {
		via, other.computer.Env = "download", append(other.computer.Env, "PATH=")
	}
	if cloned := other.computer.OK(filepath.Dir(other.dir), "clone", "site"); cloned.Get("via").String() != via {
		c.Fatalf("want a clone by %s, got %s", via, cloned)
	}
	return other
}

func withAndWithoutGit(t *testing.T, test func(t *testing.T, hasGit bool)) {
	t.Run("git", func(t *testing.T) { test(t, true) })
	t.Run("download", func(t *testing.T) { test(t, false) })
}

func (c checkout) ok(args ...string) harness.Result {
	c.Helper()
	return c.computer.OK(c.dir, args...)
}

func (c checkout) deployFails(code api.Code) {
	c.Helper()
	c.computer.Fails(code, c.dir, "deploy")
}

func (c checkout) write(files harness.Files) { harness.Write(c.T, c.dir, files) }

// edit changes a word of the home page.
func (c checkout) edit(from, to string) {
	c.write(harness.Files{"index.html": strings.Replace(harness.Read(c.T, c.dir, "index.html"), from, to, 1)})
}

func (c checkout) remove(name string) { harness.Check(c.T, os.RemoveAll(filepath.Join(c.dir, name))) }

func (c checkout) has(name, want string) {
	c.Helper()
	if got := harness.Read(c.T, c.dir, name); got != want {
		c.Fatalf("%s has %q, want %q", name, got, want)
	}
}

func (c checkout) serves(text string) {
	c.Helper()
	harness.Serves(c.T, c.url, text)
}

func (c checkout) tryGit(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Member", "-c", "user.email=member@example.com"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, append(slices.Clone(c.computer.Env), "GIT_TERMINAL_PROMPT=0")
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (c checkout) git(args ...string) string {
	c.Helper()
	out, err := c.tryGit(args...)
	if err != nil {
		c.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

func (c checkout) gitSays(want string, args ...string) {
	c.Helper()
	if got := c.git(args...); got != want {
		c.Fatalf("git %s: got %q, want %q", strings.Join(args, " "), got, want)
	}
}

func (c checkout) commit(message string) {
	c.Helper()
	c.git("add", "-A")
	c.git("commit", "-m", message)
}

// shipped lists the paths on main.
func (c checkout) shipped() (paths []string) {
	list, err := client.Call(c.Context(), c.computer.Client(), api.ListFiles, api.ListFilesInput{AppRef: api.AppRef{App: "site"}})
	harness.Check(c.T, err)
	for _, file := range list.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// serverHolds searches every object of the site's repository, reachable or not.
func (c checkout) serverHolds(text string) bool {
	found, _ := filepath.Glob(filepath.Join(c.platform.Data, "*", c.ok("state").Get("app_id").String()+".git"))
	if len(found) != 1 {
		c.Fatalf("repositories: %v", found)
	}
	return strings.Contains(c.git("--git-dir", found[0], "cat-file", "--batch", "--batch-all-objects"), text)
}
