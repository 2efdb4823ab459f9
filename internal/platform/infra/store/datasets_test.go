package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestOnlyDatasetsThatNothingWillUseAreUnused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		ctx, workspace := t.Context(), storetest.Workspace(t, db, "acme")
		app := storetest.App(t, db, workspace, "ledger", storetest.Member(t, db, workspace, "owner@example.com", store.RoleOwner))
		add := func(id, preview, person string, kind store.DatasetKind, current bool) {
			place := store.DataPlace{EnvironmentKey: store.EnvironmentKey{AppID: app.ID, Preview: preview}, PersonID: person}
			dataset := store.Dataset{ID: id, DataPlace: place, Kind: kind, State: store.DatasetLoading, ChangedAt: store.Now()}
			storetest.Check(t, db.AddDataset(ctx, dataset))
			if current {
				storetest.Check(t, db.Tx(ctx, func(q *store.Queries) error { return q.MakeDatasetCurrent(ctx, dataset) }))
			}
		}
		expect := func(datasets []store.Dataset, err error) func(want ...string) {
			return func(want ...string) {
				t.Helper()
				var got []string
				for _, dataset := range datasets {
					got = append(got, dataset.ID)
				}
				if slices.Sort(got); err != nil || !slices.Equal(got, want) {
					t.Errorf("got %v, %v; want %v", got, err, want)
				}
			}
		}
		storetest.Check(t, db.OpenEnvironment(ctx, store.EnvironmentKey{AppID: app.ID, Preview: "try"}, 0))
		add("old", "", "", store.KindPostgres, true)
		add("live", "", "", store.KindPostgres, true)
		add("loading", "", "", store.KindPostgres, false)
		add("files", "", "", store.KindFiles, true)
		add("dev", "", "person", store.KindPostgres, true)
		add("preview", "try", "", store.KindPostgres, true)
		add("closed", "gone", "", store.KindFiles, true)

		later := store.Now().Add(time.Minute)
		expect(db.UnusedDatasets(ctx, app.ID, 0))("closed", "old")
		expect(db.UnusedDatasets(ctx, "", later))("closed", "loading", "old")
		expect(db.LiveDatasets(ctx))("files", "live")

		storetest.Check(t, db.DeleteApp(ctx, app.ID))
		expect(db.UnusedDatasets(ctx, app.ID, 0))("closed", "dev", "live", "old", "preview")
	})
}
