package diskspace

import (
	"context"
	"errors"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/process"
)

const mib = 1 << 20

// scene is a watcher of real processes, on a disk of 10 GiB whose contents the test dictates. It is low under 1,024 MiB.
type scene struct {
	*Watcher
	t     *testing.T
	free  int64
	sizes map[string]int64
}

func newScene(t *testing.T, freeMiB int64) *scene {
	processes, err := process.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { processes.Close() })
	s := &scene{Watcher: Guard("").Watch(processes), t: t, free: freeMiB * mib, sizes: map[string]int64{}}
	s.usage = func() (Usage, error) { return Usage{Free: uint64(s.free), Total: 10 << 30}, nil }
	return s
}

func (s *scene) try(version, data string) (runner.Process, error) {
	size := func(context.Context) (int64, error) { return s.sizes[data], nil }
	return s.Start(s.t.Context(), runner.Spec{
		Owner: "app", Name: version, Command: "sleep 600", Services: []runner.Service{{Data: &runner.ServiceData{Name: data, Size: size}}},
	})
}

func (s *scene) start(version, data string) *watched {
	process, err := s.try(version, data)
	if err != nil {
		s.t.Fatal(err)
	}
	s.grow(data, 0)
	return process.(*watched)
}

func (s *scene) grow(data string, byMiB int64) {
	s.sizes[data] += byMiB * mib
	s.free -= byMiB * mib
	disk, _ := s.usage()
	s.look(s.t.Context(), disk).Wait()
}

func TestOnlyTheVersionThatFillsTheDiskIsStoppedUntilThereIsRoom(t *testing.T) {
	s := newScene(t, 9000)
	live, preview := s.start("live-1", "live"), s.start("preview-1", "preview")
	s.grow("live", 5000)
	for !preview.outgrown.Load() && s.free > 0 {
		s.grow("preview", 20)
		s.grow("live", 1)
	}
	if s.free < 600*mib || live.outgrown.Load() || !errors.Is(preview.Exit().Fault, ErrOutgrown) {
		t.Fatalf("with %d MiB free, the preview ended as %+v, and the live app was stopped: %v", s.free/mib, preview.Exit(), live.outgrown.Load())
	}
	if _, err := s.try("preview-1", "preview"); !errors.Is(err, ErrOutgrown) {
		t.Errorf("starting the same version again gave %v", err)
	}
	mended := s.start("preview-2", "preview")
	if s.grow("preview", 50); mended.outgrown.Load() {
		t.Error("a new version was stopped for what the old one wrote")
	}
	s.grow("live", -5000)
	s.start("preview-1", "preview")
}

func TestAnAppThatWritesALittleAtEachWakeIsStoppedToo(t *testing.T) {
	s := newScene(t, 1000)
	for stopped := false; !stopped; {
		process := s.start("v1", "files")
		s.grow("files", 10)
		process.Stop(0)
		if stopped = process.outgrown.Load(); s.free < 600*mib {
			t.Fatalf("%d MiB are left", s.free/mib)
		}
	}
}

func TestOrdinaryAppsRunOnADiskThatSomethingElseFilled(t *testing.T) {
	s := newScene(t, 1000)
	writer, idle := s.start("writer", "notes"), s.start("idle", "pictures")
	s.grow("pictures", 100)
	s.grow("the operator's own", 880)
	s.grow("notes", 15)
	if writer.outgrown.Load() || idle.outgrown.Load() {
		t.Errorf("stopped: the writer %v, the idle app %v", writer.outgrown.Load(), idle.outgrown.Load())
	}
}
