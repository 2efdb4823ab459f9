package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox"
)

func TestAToolWhosePathIsInsideAVolumeWorksAndLeavesItEmpty(t *testing.T) {
	home := runnertest.Dir(t)
	tool := runner.Tool{Root: filepath.Join(home, "tool"), Bin: filepath.Join(home, "tool", "bin")}
	must(t, os.MkdirAll(tool.Bin, 0o755))
	must(t, os.WriteFile(filepath.Join(tool.Bin, "greet"), []byte("#!/bin/sh\necho hello\n"), 0o755))

	var output strings.Builder
	_, err := runner.Run(t.Context(), open(t, sandbox.Options{}), runner.Spec{
		Owner: "agent", Command: `greet; ls "$TOOL"; ls -A ` + home, Env: []string{"TOOL=" + tool.Root},
		Tools: []runner.Tool{tool}, Volumes: []runner.Volume{{Name: "code", Path: home}}, Stdout: &output, Stderr: &output,
	})
	if err != nil || output.String() != "hello\nbin\n" {
		t.Errorf("got %q, %v", &output, err)
	}
}
