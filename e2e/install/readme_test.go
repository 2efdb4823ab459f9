//go:build unix

package install

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
)

func TestTheREADMEGetsANewcomerToAFirstApp(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.keepGoCaches()
	// The data folder is in the home and takes care to remove, and another quickstart may have the usual port.
	u.Home = runnertest.Dir(t)
	u.Env = append(u.Env, "HOME="+u.Home, "GHOSTY_LISTEN=127.0.0.1:"+harness.FreePort(t), "CGO_ENABLED=0")

	_, commands, _ := strings.Cut(harness.Read(t, checkout, "README.md"), "```sh\n")
	first, _, _ := strings.Cut(commands, "\n")
	if !strings.Contains(first, "quickstart") {
		t.Fatalf("the README's first command is %q", first)
	}
	welcome := u.startInCheckout(first)
	harness.Serves(t, appURL(t, welcome, "hello"), "hello")

	// What it says to register with an assistant must be an MCP server.
	_, registration, _ := strings.Cut(welcome, "claude mcp add ghosty -- ")
	server, _, _ := strings.Cut(registration, "\n")
	u.run(`echo '{"jsonrpc":"2.0","id":1,"method":"ping"}' | ` + server)

	_, steps, _ := strings.Cut(welcome, "yourself:\n")
	u.run(steps)
	if page := u.run(filepath.Join(u.Home, ".ghosty/bin/ghosty") + " request / --app my-app"); !strings.Contains(page, "my-app") {
		t.Errorf("the first app answers:\n%s", page)
	}
}

// startInCheckout runs a quickstart until the test ends, and returns its welcome.
func (u *user) startInCheckout(command string) (welcome string) {
	terminal := u.shell(command)
	terminal.Dir, terminal.Stderr = checkout, os.Stderr
	terminal.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := terminal.StdoutPipe()
	harness.Check(u.t, err)
	harness.Check(u.t, terminal.Start())
	pressCtrlC := func() { syscall.Kill(-terminal.Process.Pid, syscall.SIGINT) }
	u.t.Cleanup(func() {
		pressCtrlC()
		io.Copy(io.Discard, output)
		terminal.Wait()
	})

	defer time.AfterFunc(5*harness.Patience, pressCtrlC).Stop() // It may have to compile everything.
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if welcome += lines.Text() + "\n"; strings.HasSuffix(welcome, " deploy\n") {
			return welcome
		}
	}
	u.t.Fatalf("quickstart printed only:\n%s", welcome)
	return ""
}
