package routing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/release"
)

func TestOneServerRunsAWorkerAndNoTwoVersionsOverlap(t *testing.T) {
	p := newPair(t)
	file := filepath.Join(t.TempDir(), "events")
	// The worker is slow to stop, so one that started too soon would be seen.
	worker := func(name string) string {
		return fmt.Sprintf(`trap 'trap "" TERM; sleep 0.5; echo "-%[1]s" >> %[2]s; exit' TERM; echo "+%[1]s:$DATA" >> %[2]s; sleep 600 & wait`, name, file)
	}
	deploy := func(on *Site, command string) error {
		sites := on.sites
		deploy, err := sites.DB.AddDeploy(t.Context(), store.Deploy{
			ID: store.NewID("dep"), AppID: on.key.AppID,
			Build: store.AsJSON(store.Build{Release: release.Release{Processes: release.Processes{Workers: map[string]string{"bot": command}}}}),
		})
		storetest.Check(t, err)
		instance, err := sites.Start(t.Context(), Version{Deploy: deploy}, io.Discard)
		if err == nil {
			storetest.Check(t, sites.DB.SwitchEnvironment(t.Context(), instance.Environment))
			sites.Switch(instance)
		}
		return err
	}
	var want []string
	expect := func(events ...string) {
		t.Helper()
		want = append(want, events...)
		var got []string
		eventually(t, fmt.Sprint(want), func() bool {
			text, _ := os.ReadFile(file)
			got = strings.Fields(string(text))
			return len(got) >= len(want)
		})
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	runnerAndOther := func() (*Site, *Site) {
		eventually(t, "a server to run it", func() bool { return p.first.RunsWorkers() != p.second.RunsWorkers() })
		if p.first.RunsWorkers() {
			return p.first, p.second
		}
		return p.second, p.first
	}

	storetest.Check(t, deploy(p.first, worker("one")))
	expect("+one:old")
	eventually(t, "the other server to know", func() bool {
		workers := p.second.State().Workers
		return len(workers) == 1 && workers[0].Status == api.AppRunning
	})
	storetest.Check(t, deploy(p.second, worker("two")))
	expect("-one", "+two:old")

	if failure, ok := errors.AsType[*store.Failure](deploy(p.first, "exit 3")); !ok || failure.Worker != "bot" || failure.ExitCode != 3 {
		t.Fatalf("a worker that exits gave %+v", failure)
	}
	expect("-two", "+two:old")

	_, other := runnerAndOther()
	p.replaceData(t, other, "new")
	expect("-two", "+two:new")

	running, _ := runnerAndOther()
	running.sites.Close()
	expect("-two", "+two:new")
}

func TestWorkersAndCommandsCountTowardTheMemoryBudget(t *testing.T) {
	site := newPair(t).first
	sites := site.sites
	version := Version{Deploy: store.Deploy{
		ID: store.NewID("dep"), AppID: site.key.AppID,
		Build: store.AsJSON(store.Build{Release: release.Release{Processes: release.Processes{Workers: map[string]string{"bot": "sleep 600"}}}}),
	}}
	measured := func() (count int) {
		for _, instance := range sites.supervisor.Instances() {
			if instance.Memory() > 0 {
				count++
			}
		}
		return count
	}
	instance, err := sites.Start(t.Context(), version, io.Discard)
	storetest.Check(t, err)
	spec, err := sites.Spec(t.Context(), version, "sleep 600")
	storetest.Check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := sites.Run(ctx, version, spec)
		ended <- err
	}()
	eventually(t, "the supervisor to measure both", func() bool { return measured() == 2 })
	cancel()
	err = <-ended
	instance.Stop()
	if !errors.Is(err, context.Canceled) || len(sites.supervisor.Instances()) > 0 {
		t.Errorf("the command ended with %v, and %d instances are left", err, len(sites.supervisor.Instances()))
	}
}
