package store_test

import (
	"errors"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestOnlyTheLatestPageChecksAreKept(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		ctx, app := t.Context(), newApp(t, db)
		const picture = "\xff\xd8\x00"
		var ids []string
		for range 3 {
			deploy := addDeploy(t, db, store.Deploy{AppID: app.ID, Status: api.Live})
			storetest.Check(t, db.StartPageCheck(ctx, deploy, 2))
			storetest.Check(t, db.FinishPageCheck(ctx, deploy.ID, store.PageFinding{State: api.PageFine}, []byte(picture)))
			ids = append(ids, deploy.ID)
			time.Sleep(2 * time.Millisecond) // Checks are ordered by the millisecond.
		}
		if _, err := db.PageCheck(ctx, ids[0]); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("the oldest check: %v", err)
		}
		if check, err := db.PageCheck(ctx, ids[1]); err != nil || !check.HasScreenshot || check.Finding.V.State != api.PageFine {
			t.Errorf("got %+v, %v", check, err)
		}
		if got, err := db.Screenshot(ctx, app.ID, ids[2]); err != nil || string(got) != picture {
			t.Errorf("got %q, %v", got, err)
		}
		if _, err := db.Screenshot(ctx, "app-other", ids[2]); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("another app's screenshot: %v", err)
		}
	})
}
