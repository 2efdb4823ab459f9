// Package install tests every way to get Ghosty, outside the checkout and with no registry.
package install

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

const checkout = "../.."

// dist has the packages. GHOSTY_TEST_DIST names a finished release to test, in place of one for this platform alone.
var dist = os.Getenv("GHOSTY_TEST_DIST")

func TestMain(m *testing.M) {
	if dist == "" {
		dist = filepath.Join(os.TempDir(), fmt.Sprint("ghosty-dist-", os.Getpid()))
		defer os.RemoveAll(dist)
	}
	harness.Main(m)
}

var buildRelease = sync.OnceValue(func() error {
	if os.Getenv("GHOSTY_TEST_DIST") != "" {
		return nil
	}
	release := exec.Command("go", "run", "./packaging/release", "-out", dist, "-platforms", runtime.GOOS+"/"+runtime.GOARCH, "-trimpath=false")
	release.Dir, release.Env = checkout, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := release.CombinedOutput(); err != nil {
		return fmt.Errorf("build the release: %w\n%s", err, output)
	}
	return nil
})

// released returns the path of a package. In its name, VERSION, OS and ARCH stand for ours.
func released(t *testing.T, name string) string {
	t.Helper()
	harness.Check(t, buildRelease())
	return filepath.Join(dist, strings.NewReplacer("VERSION", api.Version, "OS", runtime.GOOS, "ARCH", runtime.GOARCH).Replace(name))
}

// user has an empty home, and no ghosty on PATH until one is installed in bin.
type user struct {
	*harness.Computer
	t   *testing.T
	bin string
}

func newUser(t *testing.T) *user {
	u := &user{Computer: harness.NewComputer(t), t: t}
	u.bin = filepath.Join(u.Home, ".local", "bin")
	harness.Check(t, os.MkdirAll(u.bin, 0o755))
	path := []string{u.bin}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if others, _ := filepath.Glob(filepath.Join(dir, "ghosty*")); len(others) == 0 {
			path = append(path, dir)
		}
	}
	u.Env = append(u.Env, "PATH="+strings.Join(path, string(os.PathListSeparator)))
	return u
}

// keepGoCaches saves the user from compiling and fetching what this machine already has.
func (u *user) keepGoCaches() {
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV"} {
		u.Env = append(u.Env, name+"="+goEnv(u.t, name))
	}
}

func goEnv(t *testing.T, name string) string {
	value, err := exec.Command("go", "env", name).Output()
	harness.Check(t, err)
	return strings.TrimSpace(string(value))
}

// shell returns a script that is ready to run in the user's home, and stops at its first failure.
func (u *user) shell(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = u.Home, u.Env
	return cmd
}

// run returns what a script that must succeed printed on standard output.
func (u *user) run(script string, args ...string) string {
	u.t.Helper()
	var stderr bytes.Buffer
	cmd := u.shell(script, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s%s", script, err, output, &stderr)
	}
	return string(output)
}

// hasThisVersion checks the two programs, given what starts each.
func (u *user) hasThisVersion(ghosty, bridge string) {
	u.t.Helper()
	want := fmt.Sprintf("ghosty version %s\nghosty-acp %[1]s\n", api.Version)
	if got := u.run(ghosty + " --version; " + bridge + " --version"); got != want {
		u.t.Errorf("the versions are %q, want %q", got, want)
	}
}

// startsAPlatform runs a command that starts quickstart, which signs the user in.
func (u *user) startsAPlatform(ghosty string) *harness.Platform {
	u.t.Helper()
	// The first argument is the harness's own program, which the installed one replaces.
	u.ServeUnder = []string{"sh", "-c", `exec ` + ghosty + ` "$@"`}
	return u.Serve("quickstart")
}

// deploysAnApp ships a page and looks at it.
func (u *user) deploysAnApp(ghosty string) {
	u.t.Helper()
	dir := u.Folder("installed", harness.Files{"index.html": "shipped by " + u.t.Name()})
	harness.Serves(u.t, appURL(u.t, u.run(`cd "$1"; `+ghosty+" deploy", dir), "installed"), "shipped by "+u.t.Name())
}

// appURL finds an app's address in what a command printed for a person.
func appURL(t *testing.T, output, app string) string {
	t.Helper()
	for _, word := range strings.Fields(output) {
		if strings.HasPrefix(word, "http://"+app+".") {
			return word
		}
	}
	t.Fatalf("no address of %s in:\n%s", app, output)
	return ""
}
