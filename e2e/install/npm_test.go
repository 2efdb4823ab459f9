package install

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/skills"
)

// newNPMUser has the two launchers' tarballs in CLI and BRIDGE. Its registry is a listener that must hear nothing.
func newNPMUser(t *testing.T) *user {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("npm asked the registry for %s", r.URL)
		http.NotFound(w, r)
	}))
	t.Cleanup(registry.Close)
	u := newUser(t)
	var env []string
	for _, pair := range u.Env {
		if !strings.HasPrefix(strings.ToLower(pair), "npm_config_") {
			env = append(env, pair)
		}
	}
	u.Env = append(env, "CLI="+released(t, "ghosty-cli-VERSION.tgz"), "BRIDGE="+released(t, "ghosty-acp-VERSION.tgz"))
	harness.Write(t, u.Home, harness.Files{
		".npmrc": "registry=" + registry.URL + "\nprefix=" + filepath.Dir(u.bin) + "\naudit=false\nupdate-notifier=false\nignore-scripts=true\n",
	})
	return u
}

func TestAGlobalNPMInstall(t *testing.T) {
	t.Parallel()
	u := newNPMUser(t)
	u.run(`npm install -g "$CLI" "$BRIDGE"`)
	u.hasThisVersion("ghosty", "ghosty-acp")
	for _, name := range []string{"ghosty-cli", "ghosty-acp"} {
		dir := filepath.Join(u.Home, ".local/lib/node_modules", name)
		for _, skill := range skills.All() {
			if harness.Read(t, dir, "skills/"+skill.Name+"/"+skills.File) != string(skill.Text) {
				t.Errorf("%s has another text of the skill %s", name, skill.Name)
			}
		}
		if carriers, _ := os.ReadDir(filepath.Join(dir, "node_modules")); len(carriers) != 1 {
			t.Errorf("%s came with %v, want this platform's program alone", name, carriers)
		}
	}

	p := u.startsAPlatform("ghosty")
	u.deploysAnApp("ghosty")
	p.Stop()
	if _, _, err := harness.Fetch(http.DefaultClient, "http://127.0.0.1"+p.Console[strings.LastIndex(p.Console, ":"):]); err == nil {
		t.Error("the server outlived its launcher")
	}

	if got := u.run(`ghosty no-such-command 2>errors || echo $?; ghosty-acp 2>/dev/null || echo $?`); got != "2\n2\n" {
		t.Errorf("wrong usage ends with %q", got)
	}
	if text := harness.Read(t, u.Home, "errors"); !strings.Contains(text, "no-such-command") {
		t.Errorf("standard error has %q", text)
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		if status := u.signalsAServer(signal); status != "exit status 0" {
			t.Errorf("after %v: %s", signal, status)
		}
	}
	if status := u.signalsAServer(syscall.SIGKILL); status != "signal: killed" {
		t.Errorf("after a signal that the launcher cannot catch: %s", status)
	}
	if status := u.signalsAServer(syscall.SIGHUP); status != "signal: hangup" {
		t.Errorf("after a signal that the program does not catch: %s", status)
	}
}

// signalsAServer talks to `ghosty mcp` over its streams, signals the launcher alone, and says how that ended.
func (u *user) signalsAServer(signal syscall.Signal) string {
	server := u.shell("exec ghosty mcp")
	input, err := server.StdinPipe()
	harness.Check(u.t, err)
	output, err := server.StdoutPipe()
	harness.Check(u.t, err)
	harness.Check(u.t, server.Start())
	defer time.AfterFunc(harness.Patience, func() {
		u.t.Errorf("the program outlived its launcher's %v signal", signal)
		server.Process.Kill()
		input.Close()
	}).Stop()

	id := strconv.Quote(signal.String())
	io.WriteString(input, `{"jsonrpc":"2.0","id":`+id+`,"method":"ping"}`+"\n")
	if answer, err := bufio.NewReader(output).ReadString('\n'); !strings.Contains(answer, id) {
		u.t.Errorf("a ping was answered with %q, %v", answer, err)
	}
	server.Process.Signal(signal)
	io.Copy(io.Discard, output) // It ends only when the program has ended too.
	server.Wait()
	return server.ProcessState.String()
}

func TestNPXDeploysAnApp(t *testing.T) {
	t.Parallel()
	u := newNPMUser(t)
	const ghosty = `npx --yes --package "$CLI" -- ghosty`
	u.hasThisVersion(ghosty, `npx --yes --package "$BRIDGE" -- ghosty-acp`)
	u.Serve("quickstart")
	u.deploysAnApp(ghosty)
}

func TestALauncherWithoutItsProgramSaysWhatToDo(t *testing.T) {
	t.Parallel()
	u := newNPMUser(t)
	got := u.run(`cp "$CLI" .; npm install -g ./ghosty-cli-*.tgz >/dev/null; ghosty --version 2>&1 || echo "status $?"`)
	if !strings.Contains(got, ".tgz in the same folder as ghosty-cli-") || !strings.HasSuffix(got, "status 1\n") {
		t.Errorf("it printed:\n%s", got)
	}
}
