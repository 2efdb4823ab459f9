package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

func TestTheShellInstallerLeavesACLIThatKnowsItsServer(t *testing.T) {
	t.Parallel()
	folder, platform := t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	harness.Write(t, folder, harness.Files{"ghosty-acp-" + platform: "the bridge", "ghosty-windows-arm64.exe": "for Windows", "notes.txt": "private"})
	p := harness.Quickstart(t, "--downloads", folder)
	harness.Serves(t, p.Console+"/downloads/ghosty-windows-arm64.exe", "for Windows")
	harness.Serves(t, p.Console+"/install.ps1", "$server = '"+p.Console+"'")
	for _, name := range []string{"notes.txt", "ghosty-windows-amd64.exe", "..%2Fghosty.db"} {
		if status, _ := harness.Get(t, p.Console+"/downloads/"+name); status != http.StatusNotFound {
			t.Errorf("/downloads/%s answers %d", name, status)
		}
	}

	home := filepath.Join(t.TempDir(), "a new home")
	harness.Write(t, home, harness.Files{".profile": "# mine"})
	shell := func(script string) (string, error) {
		command := exec.Command("sh", "-c", script)
		command.Dir, command.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin", "SHELL=/bin/sh"}
		output, err := command.CombinedOutput()
		return string(output), err
	}
	install := "curl -fsSL " + p.Console + "/install.sh | sh"
	harness.Serves(t, p.Console+"/setup.md", install)
	for range 2 {
		if output, err := shell(install); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	if profile := harness.Read(t, home, ".profile"); !strings.HasPrefix(profile, "# mine\n") || strings.Count(profile, ".ghosty/bin") != 1 {
		t.Errorf("the start-up file is:\n%s", profile)
	}
	if bridge := harness.Read(t, home, ".ghosty/bin/ghosty-acp"); bridge != "the bridge" {
		t.Errorf("the bridge is %q", bridge)
	}

	// A broken file on the server must not replace a CLI that works.
	harness.Write(t, folder, harness.Files{"ghosty-" + platform: "exit 1"})
	if output, err := shell(install); err == nil || !strings.Contains(output, "nothing was changed") {
		t.Errorf("with a broken program: %v\n%s", err, output)
	}
	if output, err := shell(". ./.profile && ghosty login --no-wait"); err != nil || !strings.Contains(output, p.Console+"/connect/device?code=") {
		t.Errorf("a bare login in a new terminal: %v\n%s", err, output)
	}
}
