package data

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// restore loads a snapshot beside the live database while the app runs, swaps the two, and keeps the old one as a snapshot.
func (s *Service) restore(ctx context.Context, call *ops.Call, in api.RestoreInput) (api.Restored, error) {
	place := placeOf(call.App.ID, "")
	unlock, err := s.lock(ctx, place)
	if err != nil {
		return api.Restored{}, err
	}
	defer unlock()
	snapshot, err := s.findSnapshot(ctx, call.App, in.SnapshotID)
	if err != nil {
		return api.Restored{}, err
	}
	if err := s.refuseDuringDeploy(ctx, call.App); err != nil {
		return api.Restored{}, err
	}
	before, err := s.DB.CurrentDataset(ctx, place, snapshot.Kind)
	if err != nil {
		return api.Restored{}, fmt.Errorf("find database: %w", err)
	}

	ctx = context.WithoutCancel(ctx)
	_, err = s.replace(ctx, place, snapshot.Kind, func(restored store.Dataset) error { return s.load(ctx, restored, snapshot.ID) })
	if err != nil {
		return api.Restored{}, migrate.Explain(api.CodeSnapshotFailed, err)
	}
	restored := api.Restored{SnapshotID: snapshot.ID, Note: fmt.Sprintf(
		"The %s database is as it was at %s UTC. The app's code and files did not change. "+
			"If that code needs a later migration, run `ghosty redeploy` to apply it again, or `ghosty rollback`.",
		snapshot.Kind, snapshot.CreatedAt.Time().Format(time.DateTime))}

	before.State, before.ChangedAt = store.DatasetReplaced, store.Now()
	undo, err := s.retire(ctx, before)
	if restored.UndoID = undo.ID; err != nil {
		slog.Error("remove a replaced database", "app", call.App.ID, "error", err)
	}
	if undo.ID == "" {
		restored.Note += " No snapshot could be taken of the database that it replaced, which stays on the server for 7 days."
	}
	return restored, nil
}

// refuseDuringDeploy keeps a version that is starting from being left on the replaced database.
// A deploy that gets that far later waits for the place's lock.
func (s *Service) refuseDuringDeploy(ctx context.Context, app store.App) error {
	pending, err := s.DB.PendingDeploys(ctx, app.ID, "")
	if len(pending) > 0 {
		return api.Errorf(api.CodeDeployUnderWay, "A deploy of %s is under way, so nothing was restored.", app.Name).Then("Wait for it to end, then try again.")
	}
	return err
}
