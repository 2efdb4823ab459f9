package store_test

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func newApp(t *testing.T, db *store.Store) store.App {
	workspace := storetest.Workspace(t, db, "acme")
	return storetest.App(t, db, workspace, "ledger", storetest.Member(t, db, workspace, "owner@example.com", store.RoleOwner))
}

func addDeploy(t *testing.T, db *store.Store, deploy store.Deploy) store.Deploy {
	deploy.ID = store.NewID("dep")
	err := db.Tx(t.Context(), func(q *store.Queries) (err error) {
		deploy, err = q.AddDeploy(t.Context(), deploy)
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return deploy
}

func numbers(deploys []store.Deploy) (list []int64) {
	for _, deploy := range deploys {
		list = append(list, deploy.Number)
	}
	return list
}

func TestDeploysAddedAtOnceGetNumbersOfTheirOwn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		app := newApp(t, db)
		var adding sync.WaitGroup
		for range 8 {
			adding.Go(func() { addDeploy(t, db, store.Deploy{AppID: app.ID, Status: api.Queued}) })
		}
		adding.Wait()
		pending, err := db.PendingDeploys(t.Context(), app.ID, "")
		if got := numbers(pending); err != nil || !slices.Equal(got, []int64{1, 2, 3, 4, 5, 6, 7, 8}) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestALeaseKeepsOthersOutUntilItExpiresAndThenFencesItsHolder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		ctx := t.Context()
		id := addDeploy(t, db, store.Deploy{AppID: newApp(t, db).ID, Status: api.Queued}).ID
		first, err := db.ClaimDeploy(ctx, id, "one", api.Building, store.Now().Add(time.Hour))
		storetest.Check(t, err)
		if _, err := db.ClaimDeploy(ctx, id, "two", api.Building, store.Now().Add(time.Hour)); !errors.Is(err, store.ErrNotFound) {
			t.Fatalf("a held deploy was claimed again: %v", err)
		}

		storetest.Check(t, db.RenewLease(ctx, id, first.Attempt, store.Now().Add(-time.Second)))
		second, err := db.ClaimDeploy(ctx, id, "two", api.Building, store.Now().Add(time.Hour))
		storetest.Check(t, err)
		if err := db.SaveDeploy(ctx, first); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("the first holder could still write: %v", err)
		}
		storetest.Check(t, db.SaveDeploy(ctx, second))

		storetest.Check(t, db.SupersedeDeploy(ctx, id))
		if err := db.SaveDeploy(ctx, second); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("a superseded deploy came back: %v", err)
		}
	})
}

func TestRestartsDoNotPushRollbackTargetsOut(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		app := newApp(t, db)
		for _, builtBy := range []int64{1, 2, 3, 3, 3} {
			addDeploy(t, db, store.Deploy{AppID: app.ID, Status: api.Superseded, BuiltBy: builtBy, WentLive: true, EndedAt: 1})
		}
		addDeploy(t, db, store.Deploy{AppID: app.ID, Status: api.Failed, BuiltBy: 6, EndedAt: 1})
		addDeploy(t, db, store.Deploy{AppID: app.ID, Status: api.Queued})
		kept, err := db.ReleasesToKeep(t.Context(), app.ID, 2)
		if got := slices.Sorted(slices.Values(numbers(kept))); err != nil || !slices.Equal(got, []int64{2, 5, 7}) {
			t.Errorf("got %v, %v", got, err)
		}
		for from, want := range map[int64][]int64{1: {2, 5, 7}, 2: {2, 5, 7}, 4: {5, 7}} {
			kept, err := db.ReleasesToKeepFrom(t.Context(), app.ID, 2, from)
			if got := slices.Sorted(slices.Values(numbers(kept))); err != nil || !slices.Equal(got, want) {
				t.Errorf("from %d got %v, %v", from, got, err)
			}
		}
		expired, err := db.ExpireDeployLogs(t.Context(), app.ID, 4)
		again, _ := db.ExpireDeployLogs(t.Context(), app.ID, 4)
		if err != nil || len(expired) != 3 || len(again) != 0 {
			t.Errorf("expired %v, then %v: %v", expired, again, err)
		}
	})
}

func TestADeletedAppFreesItsNameAndPassesNothingOn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		ctx, old := t.Context(), newApp(t, db)
		next := store.NewApp(old.WorkspaceID, old.Name, old.OwnerID)
		if err := db.CreateApp(ctx, next); !errors.Is(err, store.ErrExists) {
			t.Fatalf("two apps of one name: %v", err)
		}
		storetest.Check(t, db.PutSecret(ctx, store.Secret{AppID: old.ID, Name: "KEY", Sealed: []byte{0, 255}}))
		addDeploy(t, db, store.Deploy{AppID: old.ID, Status: api.Queued})
		storetest.Check(t, db.Tx(ctx, func(q *store.Queries) error { return q.DeleteApp(ctx, old.ID) }))
		storetest.Check(t, db.CreateApp(ctx, next))

		named, _ := db.AppsNamed(ctx, old.WorkspaceID, old.Name)
		secrets, _ := db.Secrets(ctx, old.ID)
		busy, _ := db.BusyEnvironments(ctx)
		if len(named) != 2 || named[0].ID != next.ID || len(secrets) != 0 || len(busy) != 0 {
			t.Errorf("apps %v, secrets %v, pending %v", named, secrets, busy)
		}
	})
}

func TestAFailedTransactionLeavesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		workspace, refusal := store.NewWorkspace("acme"), errors.New("no")
		err := db.Tx(t.Context(), func(q *store.Queries) error { return errors.Join(q.CreateWorkspace(t.Context(), workspace), refusal) })
		if _, found := db.Workspace(t.Context(), workspace.ID); !errors.Is(err, refusal) || !errors.Is(found, store.ErrNotFound) {
			t.Errorf("got %v, then %v", err, found)
		}
	})
}
