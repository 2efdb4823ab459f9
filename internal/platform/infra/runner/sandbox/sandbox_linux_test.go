package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox"
)

const nobody = 65534

func TestMain(m *testing.M) { runnertest.Main(m) }

func open(t testing.TB, options sandbox.Options) *sandbox.Runner {
	t.Helper()
	if options.Dir == "" {
		options.Dir = runnertest.Dir(t)
	}
	r, err := sandbox.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// again returns a command that runs this test alone in a new process, where isAgain is true.
func again(t *testing.T) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "TEST_AGAIN="+t.Name())
	return cmd
}

func isAgain(t *testing.T) bool { return os.Getenv("TEST_AGAIN") == t.Name() }

func mustPass(t *testing.T, tests *exec.Cmd) {
	t.Helper()
	if output, err := tests.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestConformance(t *testing.T) {
	t.Log("limits are enforced by", open(t, sandbox.Options{}).Enforcement())
	runnertest.Conform(t, runnertest.Subject{
		Isolated: true,
		Open: func(t *testing.T, dir string) runner.Runner {
			// Overlay's options give these characters a meaning.
			return open(t, sandbox.Options{Dir: filepath.Join(dir, "odd, name: here")})
		},
	})
}

// TestWithoutRoot repeats the other tests as an ordinary user, unless they have just run as one.
func TestWithoutRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		return
	}
	home, err := os.MkdirTemp("", "ghosty-nobody-")
	must(t, err)
	defer os.RemoveAll(home)
	program, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(home, "tests"), program, 0o755))
	must(t, os.Chown(home, nobody, nobody))

	base, err := os.Open(runnertest.Debian(t))
	must(t, err)
	defer base.Close()

	tests := exec.Command(filepath.Join(home, "tests"))
	tests.Dir, tests.Env = home, append(os.Environ(), "HOME="+home, "TMPDIR="+home, runnertest.DebianVariable+"=/proc/self/fd/3")
	tests.ExtraFiles = []*os.File{base}
	tests.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	mustPass(t, tests)
}

func TestOwnersAreDifferentUsersOnlyUnderRoot(t *testing.T) {
	dir := runnertest.Dir(t)
	users := map[string]uint32{}
	for range 2 {
		r := open(t, sandbox.Options{Dir: dir})
		for _, owner := range []string{"first", "second"} {
			runnertest.Run(t, r, runner.Spec{Owner: owner, Volumes: []runner.Volume{{Name: "data"}}, Command: "touch /volumes/data/file"})
			info, err := os.Stat(filepath.Join(dir, "owners", owner, "volumes", "data", "file"))
			must(t, err)
			user := info.Sys().(*syscall.Stat_t).Uid
			if earlier, ok := users[owner]; user == 0 || ok && earlier != user {
				t.Errorf("%s ran as %d, and earlier as %d", owner, user, earlier)
			}
			users[owner] = user
		}
		r.Close()
	}
	if different := users["first"] != users["second"]; different != (os.Geteuid() == 0) {
		t.Errorf("users %v", users)
	}
}

func TestFilesCopiedInByAnotherUserBecomeTheOwners(t *testing.T) {
	dir := runnertest.Dir(t)
	volume := filepath.Join(dir, "owners", "app", "volumes", "data")
	must(t, os.MkdirAll(volume, 0o700))
	must(t, os.WriteFile(filepath.Join(volume, "rows"), []byte("1\n"), 0o600))
	output, _ := runnertest.Run(t, open(t, sandbox.Options{Dir: dir}), runner.Spec{
		Owner: "app", Volumes: []runner.Volume{{Name: "data"}}, Command: "cd /volumes/data; echo 2 >> rows; cat rows",
	})
	if output != "1\n2\n" {
		t.Errorf("output %q", output)
	}
}

func TestDataFolderIsHiddenInsideASharedOne(t *testing.T) {
	shared := runnertest.Dir(t)
	data := filepath.Join(shared, "data")
	toolchain := filepath.Join(data, "toolchains", "node")
	must(t, os.MkdirAll(toolchain, 0o755))
	for _, file := range []string{shared + "/readme", data + "/key", toolchain + "/program"} {
		must(t, os.WriteFile(file, nil, 0o644))
	}
	alias := filepath.Join(t.TempDir(), "alias")
	must(t, os.Symlink(shared, alias))

	r := open(t, sandbox.Options{Dir: filepath.Join(data, "runner"), Hide: []string{data}})
	output, _ := runnertest.Run(t, r, runner.Spec{
		Owner: "app", Tools: []runner.Tool{{Root: shared}, {Root: alias}, {Root: toolchain}},
		Command: fmt.Sprintf("find %s %s -type f | sort; touch %s/new 2>/dev/null && echo written", shared, alias, data),
	})
	if want := strings.Join([]string{toolchain + "/program", shared + "/readme", alias + "/readme", ""}, "\n"); output != want {
		t.Errorf("the process saw\n%s\nwant\n%s", output, want)
	}
}

func TestToolchainShowsNeitherItsSettingsNorTheHomeAroundIt(t *testing.T) {
	home, toolchain := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	for _, file := range []string{home + "/bin/node", home + "/.ssh/key", toolchain + "/bin/npm", toolchain + "/etc/npmrc"} {
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		must(t, os.WriteFile(file, nil, 0o644))
	}
	output, _ := runnertest.Run(t, open(t, sandbox.Options{}), runner.Spec{
		Owner: "app", Tools: []runner.Tool{{Root: home}, {Root: toolchain}}, Command: fmt.Sprintf("find %s %s -type f", home, toolchain),
	})
	if output != home+"/bin/node\n"+toolchain+"/bin/npm\n" {
		t.Errorf("the process saw\n%s", output)
	}
}

func TestMountPointIsNeverMadeThroughAVolumesLink(t *testing.T) {
	home := t.TempDir()
	r := open(t, sandbox.Options{})
	spec := runner.Spec{
		Owner: "app", Command: "true",
		Volumes: []runner.Volume{{Name: "home", Path: home}, {Name: "inner", Path: filepath.Join(home, "tools", "inner")}},
	}
	must(t, r.WriteVolume(t.Context(), "app", "home", runnertest.Entries(map[string]string{"tools": "-> /var/tmp"})))
	if _, err := r.Start(t.Context(), spec); err == nil {
		t.Error("the link was followed")
	}
	must(t, r.WriteVolume(t.Context(), "app", "home", runnertest.Entries(map[string]string{"tools": runnertest.Deleted})))
	if output, exit := runnertest.Run(t, r, spec); !exit.OK() {
		t.Errorf("exit %+v, output %q", exit, output)
	}
}

func TestNpmInstallsFromTheRegistry(t *testing.T) {
	registry, err := exec.Command("npm", "config", "get", "registry").Output()
	must(t, err)
	output, exit := runnertest.Run(t, runnertest.New(t), runner.Spec{
		Owner: "app", Capture: "deps", Tools: runnertest.NodeTools(t),
		Env:     []string{"npm_config_registry=" + strings.TrimSpace(string(registry)), "npm_config_update_notifier=false"},
		Command: `npm install --silent --no-audit is-number@7.0.0 && node --print 'require("is-number")(7)'`,
	})
	if output != "true\n" {
		t.Errorf("exit %+v, output %q", exit, output)
	}
}

func TestTheTimeZoneIsNamedAndAnAppMayChooseAnother(t *testing.T) {
	output, _ := runnertest.Run(t, open(t, sandbox.Options{}), runner.Spec{
		Owner: "app", Command: "readlink /etc/localtime; date +%z; TZ=JST-9 date +%z",
	})
	if want := "/usr/share/zoneinfo/UTC\n+0000\n+0900\n"; output != want {
		t.Errorf("got %q, want %q", output, want)
	}
}
