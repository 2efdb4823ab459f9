package deploys_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestNewerCodeEndsABuildThatIsRunning(t *testing.T) {
	f := newFixture(t)
	never, _ := f.gate()
	slow := f.ship("slow", never)
	f.awaitLine(slow, "at the gate")
	f.ends(f.ship("fast", ""), api.Live)
	if failure := f.ends(slow, api.Superseded).Failure; failure == nil || failure.Code != api.CodeDeploySuperseded {
		t.Errorf("its follower is told %+v", failure)
	}
	f.serves("fast")
}

func TestAFailedBuildLeavesTheLiveVersionAndIsExplainedWithoutADiagnosis(t *testing.T) {
	f := newFixture(t)
	f.ends(f.ship("good", ""), api.Live)
	failure := f.ends(f.ship("bad", "echo no such widget; exit 3"), api.Failed).Failure
	told := failure.Message + strings.Join(failure.LogTail, "\n")
	for _, want := range []string{"exit status 3", "previous version is still serving", "\nno such widget"} {
		if !strings.Contains(told, want) {
			t.Errorf("no %q in %s", want, told)
		}
	}
	if failure.Diagnosis.Verdict != api.VerdictUnknown || failure.Next == "" {
		t.Errorf("got %+v", failure)
	}
	f.serves("good")
}

func TestAnotherServerFinishesTheDeployOfOneThatStopped(t *testing.T) {
	f := newFixture(t)
	wait, open := f.gate()
	id := f.ship("resumed", wait)
	f.awaitLine(id, "at the gate")
	f.service.Close()
	open()
	f.serveAs("second")
	f.ends(id, api.Live)
	f.awaitLine(id, "starts again")
	f.serves("resumed")
}

func TestAServerThatLostItsLeaseRecordsNothing(t *testing.T) {
	f := newFixture(t)
	f.ends(f.ship("before", ""), api.Live)
	wait, open := f.gate()
	id := f.ship("after", wait)
	f.awaitLine(id, "at the gate")
	// No notice is sent, so the first server finishes its build in the belief that the deploy is its own.
	storetest.Check(t, f.DB.RenewLease(t.Context(), id, 1, 0))
	_, err := f.DB.ClaimDeploy(t.Context(), id, "second", api.Building, store.Now().Add(time.Hour))
	storetest.Check(t, err)
	open()
	f.eventually("the first server's build", func() bool {
		built, _ := f.Layers.HasLayer(t.Context(), f.app.AppID, "build-"+id+"-1")
		return built
	})
	f.service.Close()
	if stored, err := f.DB.Deploy(t.Context(), f.app.AppID, id); err != nil || stored.Status != api.Building || stored.LeaseUntil < store.Now() {
		t.Errorf("got %+v, %v", stored, err)
	}
	f.serves("before")

	f.serveAs("second")
	f.ends(id, api.Live)
	f.serves("after")
}

func TestADeployThatKeepsStoppingTheServerIsGivenUp(t *testing.T) {
	f := newFixture(t)
	f.service.Close()
	id := f.ship("poison", "")
	for range 10 {
		_, err := f.DB.ClaimDeploy(t.Context(), id, "first", api.Building, 0)
		storetest.Check(t, err)
	}
	f.serveAs("first")
	f.ends(id, api.Failed)
}

func TestARollbackReachesTheKeptReleasesAndNamesTheWayToOthers(t *testing.T) {
	f := newFixture(t)
	var ids []string
	for n := range 12 {
		ids = append(ids, f.ends(f.ship(fmt.Sprint("version ", n), "true"), api.Live).Deploy.ID)
	}
	f.eventually("the first release to be collected", func() bool {
		kept, _ := f.Layers.HasLayer(t.Context(), f.app.AppID, "build-"+ids[0]+"-1")
		return !kept
	})
	_, err := invoke(f, api.RollbackApp, api.RollbackInput{AppRef: f.app, DeployID: ids[0]})
	if api.CodeOf(err) != api.CodeNotFound || !strings.Contains(err.Error(), "no longer kept") {
		t.Errorf("got %v", err)
	}
	f.serves("version 11")
	back, err := invoke(f, api.RollbackApp, api.RollbackInput{AppRef: f.app, DeployID: ids[2]})
	storetest.Check(t, err)
	f.ends(back.ID, api.Live)
	f.serves("version 2")
}

func TestARollbackNeedsAVersionThatServed(t *testing.T) {
	f := newFixture(t)
	refused := func(id string, want api.Code) {
		t.Helper()
		if _, err := invoke(f, api.RollbackApp, api.RollbackInput{AppRef: f.app, DeployID: id}); api.CodeOf(err) != want {
			t.Errorf("to %q: got %v, want %s", id, err, want)
		}
	}
	refused("", api.CodeNotDeployed)
	f.ends(f.ship("only", ""), api.Live)
	refused("", api.CodeNotFound)
	refused("dep-absent", api.CodeNotFound)
	refused(f.ends(f.ship("bad", "false"), api.Failed).Deploy.ID, api.CodeInvalidInput)
}

func TestCodeWithABadConfigIsNotRecorded(t *testing.T) {
	f := newFixture(t)
	_, err := f.try(api.DeployInput{}, "", `app.config.json={"name": "other"}`)
	if head, _ := f.Repos.Head(t.Context(), f.app.AppID); api.CodeOf(err) != api.CodeConfigInvalid || head != "" {
		t.Errorf("got %v, and main is at %q", err, head)
	}
	f.ends(f.ship("mended", ""), api.Live)
}

func TestBuildsThatDoNothingLetAnotherAppsRun(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"one", "two"} {
		other := f.withApp(name)
		other.awaitLine(other.ship("stuck", "echo at the gate; sleep 3600"), "at the gate")
	}
	f.ends(f.ship("built", "true"), api.Live)
}

func TestAQueuedDeployNamesTheOneAheadAndRunsOnceThatIsCancelled(t *testing.T) {
	f := newFixture(t)
	f.ends(f.ship("good", ""), api.Live)
	wait, open := f.gate()
	stuck := f.ship("new", wait)
	f.awaitLine(stuck, "at the gate")
	next, err := invoke(f, api.RedeployApp, api.RedeployInput{AppRef: f.app})
	storetest.Check(t, err)
	f.awaitLine(next.ID, "Waiting for the deploy "+stuck+", which is building")

	for _, id := range []string{"", stuck} {
		if cancelled, err := invoke(f, api.CancelDeploy, api.CancelDeployInput{AppRef: f.app, DeployID: id}); err != nil || cancelled.ID != stuck {
			t.Fatalf("cancel %q: %+v, %v", id, cancelled, err)
		}
	}
	if failure := f.ends(stuck, api.Failed).Failure; failure.Code != api.CodeDeployCancelled || !strings.Contains(failure.Message, "owner@example.com") {
		t.Errorf("its follower is told %+v", failure)
	}
	f.awaitLine(next.ID, "at the gate")
	f.serves("good")
	open()
	f.ends(next.ID, api.Live)
	for id, want := range map[string]api.Code{"": api.CodeNotFound, next.ID: api.CodeInvalidInput} {
		if _, err := invoke(f, api.CancelDeploy, api.CancelDeployInput{AppRef: f.app, DeployID: id}); api.CodeOf(err) != want {
			t.Errorf("cancel %q: got %v, want %s", id, err, want)
		}
	}
	f.serves("new")
}
