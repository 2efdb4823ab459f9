//go:build unix

package toolchains_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/toolchains"
)

func TestAReleaseThatNamesNoInterpreterIsHeldToTheOneFirstSeen(t *testing.T) {
	root, dir := t.TempDir(), t.TempDir()
	bin := filepath.Join(root, "bin")
	os.Mkdir(bin, 0o755)
	t.Setenv("PATH", bin)
	tools := []runner.Tool{{Bin: "node_modules/.bin"}, {Root: root, Bin: bin}}
	for _, step := range [][2]string{{"20.1.0", ""}, {"20.9.0", ""}, {"22.0.0", "20"}, {"20.2.0", ""}} {
		for _, program := range []string{"node", "npm"} {
			os.WriteFile(filepath.Join(bin, program), fmt.Appendf(nil, "#!/bin/sh\necho %s; echo %s/node", step[0], bin), 0o755)
		}
		change := toolchains.New(toolchains.Options{Dir: dir}).Changed(tools, nil)
		if (change == nil) != (step[1] == "") || change != nil && (change.NodeLine != step[1] || change.Gone) {
			t.Errorf("on Node %s: %+v", step[0], change)
		}
	}
	if change := toolchains.New(toolchains.Options{Dir: dir}).Changed([]runner.Tool{{Root: filepath.Join(root, "go")}}, nil); change == nil || !change.Gone {
		t.Errorf("with its Go gone: %+v", change)
	}
}
