package store_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/problem"
)

func appToDiagnose(t *testing.T, db *store.Store) store.App {
	workspace := storetest.Workspace(t, db, "demo")
	return storetest.App(t, db, workspace, "notes", storetest.Member(t, db, workspace, "owner@example.com", store.RoleOwner))
}

func TestAnAllowanceOfDiagnosesIsExactAndStartsAgainEachDay(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		const allowance = 5
		app, late := appToDiagnose(t, db), store.TimeOf(time.Date(2027, 1, 1, 23, 59, 0, 0, time.UTC))
		var granted atomic.Int32
		var askers sync.WaitGroup
		for range 3 * allowance {
			askers.Go(func() {
				if _, err := db.CountDiagnosis(t.Context(), app.ID, late, allowance); err == nil {
					granted.Add(1)
				} else if !errors.Is(err, store.ErrNotFound) {
					t.Error(err)
				}
			})
		}
		askers.Wait()
		if granted.Load() != allowance {
			t.Errorf("%d were granted", granted.Load())
		}
		if used, err := db.CountDiagnosis(t.Context(), app.ID, late.Add(time.Minute), allowance); used != 1 || err != nil {
			t.Errorf("the next day: %d used, %v", used, err)
		}
	})
}

func TestOnlyTheLatestRefusedConfigIsKept(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		app := appToDiagnose(t, db)
		latest := store.RefusedConfig{AppID: app.ID, RefusedAt: store.Now(), Problem: problem.Problem{Cause: "second", Next: "mend", Line: 2}}
		storetest.Check(t, db.PutRefusedConfig(t.Context(), store.RefusedConfig{AppID: app.ID, Problem: problem.Problem{Cause: "first"}}))
		storetest.Check(t, db.PutRefusedConfig(t.Context(), latest))
		if got, err := db.RefusedConfig(t.Context(), app.ID); got != latest || err != nil {
			t.Errorf("got %+v, %v", got, err)
		}
		storetest.Check(t, db.DeleteRefusedConfig(t.Context(), app.ID))
		if _, err := db.RefusedConfig(t.Context(), app.ID); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("after deleting: %v", err)
		}
	})
}

func TestAPreviewsLastGoodDeployIsItsOwnOrElseTheLiveApps(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		app := appToDiagnose(t, db)
		for i, preview := range []string{"try", "", ""} {
			deploy := store.Deploy{ID: store.NewID("dep"), AppID: app.ID, Preview: preview, Status: api.Superseded, WentLive: true, BuiltBy: int64(i + 1)}
			_, err := db.AddDeploy(t.Context(), deploy)
			storetest.Check(t, err)
		}
		for preview, want := range map[string]int64{"try": 1, "new": 2, "": 2} {
			good, err := db.LastGoodDeploy(t.Context(), store.Deploy{AppID: app.ID, Preview: preview, Number: 4, BuiltBy: 3, Commit: "c", WentLive: true})
			if good.Number != want || err != nil {
				t.Errorf("%q: got deploy %d, %v", preview, good.Number, err)
			}
		}
	})
}
