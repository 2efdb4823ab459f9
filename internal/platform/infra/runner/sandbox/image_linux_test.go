package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ghosty/ghosty/internal/platform/infra/images"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox"
)

const debian = runner.SharedPrefix + "debian"

func TestOnAnImage(t *testing.T) {
	first := open(t, sandbox.Options{})
	archive, err := os.Open(runnertest.Debian(t))
	must(t, err)
	defer archive.Close()
	must(t, first.WriteLayer(t.Context(), "any-app", debian, images.Entries(archive)))
	must(t, first.SyncLayers(t.Context(), "any-app", debian))

	// Unpacking takes seconds, so each case borrows the one copy.
	borrow := func(t *testing.T, dir string, container *runner.Container) runner.Runner {
		kept, lent := filepath.Join(first.Dir(), "owners", runner.SharedOwner), filepath.Join(dir, "owners", runner.SharedOwner)
		must(t, os.MkdirAll(filepath.Dir(lent), 0o700))
		if os.Rename(kept, lent) == nil {
			t.Cleanup(func() { os.Rename(lent, kept) })
		}
		return runnertest.OnImage{Runner: open(t, sandbox.Options{Dir: dir}), Base: debian, Container: container}
	}
	t.Run("as a base", func(t *testing.T) {
		runnertest.Conform(t, runnertest.Subject{Isolated: true, OnImage: true, Open: func(t *testing.T, dir string) runner.Runner { return borrow(t, dir, nil) }})
	})
	t.Run("as a container", func(t *testing.T) {
		runnertest.Conform(t, runnertest.Subject{Isolated: true, OnImage: true, Containers: true, Open: func(t *testing.T, dir string) runner.Runner {
			return borrow(t, dir, &runner.Container{Dir: "/", UID: 33, GID: 33})
		}})
	})

	inContainer := func(container runner.Container, spec runner.Spec) (string, runner.Exit) {
		spec.Owner, spec.Image = "app", &runner.Image{Layers: []string{debian}, Container: &container}
		return runnertest.Run(t, first, spec)
	}
	t.Run("its root is not the host's, and has no privileges", func(t *testing.T) {
		output, exit := inContainer(runner.Container{Dir: "/"}, runner.Spec{
			Volumes: []runner.Volume{{Name: "data", At: "data"}},
			Command: `echo $(id -u) $(grep -E '^(CapEff|CapPrm|CapBnd|Groups):' /proc/self/status); chown 33:33 /etc/passwd && setpriv --reuid=33 touch /data/file`,
		})
		if !exit.OK() || !strings.HasPrefix(output, "0 Groups:") || strings.Count(output, ": 0000000000000000") != 3 {
			t.Errorf("exit %+v, output %q", exit, output)
		}
		info, err := os.Stat(filepath.Join(first.Dir(), "owners", "app", "volumes", "data", "file"))
		must(t, err)
		if ids := info.Sys().(*syscall.Stat_t); ids.Uid == 0 || ids.Gid == 0 {
			t.Errorf("it ran as the host's %d:%d", ids.Uid, ids.Gid)
		}
		if os.Geteuid() == 0 && !strings.HasPrefix(output, "0 Groups: Cap") {
			t.Errorf("it kept the server's groups: %q", output)
		}
	})
	t.Run("a mount over /proc does not hide it from the server", func(t *testing.T) {
		process, err := first.Start(t.Context(), runner.Spec{
			Owner: "app", Command: "while :; do :; done", Volumes: []runner.Volume{{Name: "cover", At: "proc"}},
			Image: &runner.Image{Layers: []string{debian}, Container: &runner.Container{Dir: "/"}},
		})
		must(t, err)
		defer process.Stop(0)
		for deadline := time.Now().Add(time.Minute); process.Activity().Processor == 0; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("its work was not seen")
			}
		}
	})
	t.Run("with Landlock, its command cannot be the server's own program", func(t *testing.T) {
		if version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); (errno != 0 || version < 2) && os.Getenv("CI") == "" {
			t.Skip("this kernel has no Landlock")
		}
		output, exit := inContainer(runner.Container{Dir: "/", Args: []string{"/proc/self/exe", "-test.run=^$"}}, runner.Spec{Command: "true"})
		if exit.Code != 127 || !strings.Contains(output, "permission denied") {
			t.Errorf("exit %+v, output %q", exit, output)
		}
	})
}
