//go:build unix

package process_test

import (
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/process"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

func open(t *testing.T, dir string) runner.Runner {
	r, err := process.New(dir)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestConformance(t *testing.T) {
	runnertest.Conform(t, runnertest.Subject{Open: open})
}

func TestCodeFolderHasNoWritePermission(t *testing.T) {
	r := open(t, runnertest.Dir(t))
	runnertest.WriteLayer(t, r, "app", "code", map[string]string{"lib/file": "x"})
	output, _ := runnertest.Run(t, r, runner.Spec{
		Owner: "app", Code: []string{"code"}, Scratch: []string{"cache"}, Command: "find . -perm -200",
	})
	if output != "./cache\n" {
		t.Errorf("writable: %q", output)
	}
}

func TestAbsoluteLinksFollowTheCodeFolder(t *testing.T) {
	r := open(t, runnertest.Dir(t))
	runnertest.Run(t, r, runner.Spec{Owner: "app", Capture: "built", Command: `echo found > file && ln -s "$PWD/file" link`})
	if output, _ := runnertest.Run(t, r, runner.Spec{Owner: "app", Code: []string{"built"}, Command: "cat link"}); output != "found\n" {
		t.Errorf("the link reads %q", output)
	}
}
