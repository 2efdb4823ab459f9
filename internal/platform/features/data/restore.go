package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// restore fills new datasets beside the live ones while the app runs, swaps them, and keeps the old ones as a snapshot.
func (s *Service) restore(ctx context.Context, call *ops.Call, in api.RestoreInput) (api.Restored, error) {
	when, only := cmp.Or(in.SnapshotID, in.At), strings.ToLower(strings.TrimSpace(in.Only))
	if (in.SnapshotID == "") == (in.At == "") && (when == "" || in.SnapshotID != in.At) {
		return api.Restored{}, api.Errorf(api.CodeInvalidInput, "That names no one moment to go back to.").Then("Give either snapshot_id or at.")
	}
	if only != everything && only != onlyDatabase && only != onlyFiles {
		return api.Restored{}, api.Errorf(api.CodeInvalidInput, "The value of only must be database or files.").Then("Leave it out to restore both.")
	}
	place := placeOf(call.App.ID, "")
	ctx, unlock, err := s.lock(ctx, place)
	if err != nil {
		return api.Restored{}, err
	}
	defer unlock()
	found, err := s.resolve(ctx, call.App, when, only)
	if err != nil {
		return api.Restored{}, err
	}
	if err := s.refuseDuringDeploy(ctx, call.App); err != nil {
		return api.Restored{}, err
	}
	call.Note("restored_to", found.at().Time().Format(time.RFC3339))

	ctx = context.WithoutCancel(ctx)
	replaced, restored, err := s.replaceWith(ctx, place, found)
	if err != nil {
		return api.Restored{}, migrate.Explain(api.CodeSnapshotFailed, err)
	}
	result := api.Restored{SnapshotID: found[0].ID, At: found.at().Time(), Note: s.describeRestore(ctx, found)}
	for _, dataset := range replaced {
		undo, err := s.retire(ctx, dataset)
		if result.UndoID = cmp.Or(result.UndoID, undo.ID); err != nil {
			slog.Error("remove replaced data", "app", call.App.ID, "error", err)
		}
		if undo.ID == "" {
			result.Note += fmt.Sprintf(" No snapshot could be taken of the %s from just before, which stays on the server for 7 days.", nameOf(dataset.Kind))
		}
	}
	// Until this, later moments would stand for the data that was replaced.
	for _, dataset := range restored {
		s.recordChanges(ctx, dataset)
	}
	if result.Warnings, err = s.checkAfterRestore(ctx, call.App.ID); err != nil {
		slog.Error("check a restored app", "app", call.App.ID, "error", err)
	}
	return result, nil
}

// replaceWith gives a place all of a moment's data, or none. It returns the datasets that were current, and those that are.
func (s *Service) replaceWith(ctx context.Context, place store.DataPlace, found moment) (replaced, restored []store.Dataset, err error) {
	for _, snapshot := range found {
		before, err := s.DB.CurrentDataset(ctx, place, snapshot.Kind)
		if err == nil {
			replaced = append(replaced, before)
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, nil, fmt.Errorf("find dataset: %w", err)
		}
	}
	for _, snapshot := range found {
		dataset, err := s.add(ctx, newDataset(place, snapshot.Kind), func(into store.Dataset) error {
			if err := s.restoreInto(ctx, snapshot, into); err != nil {
				return err
			}
			if at := slices.IndexFunc(replaced, func(d store.Dataset) bool { return d.Kind == into.Kind }); at >= 0 {
				return s.recordUndone(ctx, replaced[at], into, snapshot.CreatedAt)
			}
			return nil
		})
		if err != nil {
			for _, unused := range restored {
				err = errors.Join(err, s.remove(context.WithoutCancel(ctx), unused))
			}
			return nil, nil, err
		}
		restored = append(restored, dataset)
	}
	err = s.swap(ctx, true, restored)
	for i := range replaced {
		replaced[i].State, replaced[i].ChangedAt = store.DatasetReplaced, restored[0].ChangedAt
	}
	return replaced, restored, err
}

func (s *Service) describeRestore(ctx context.Context, found moment) string {
	var changed, unchanged []string
	for _, snapshot := range found {
		changed = append(changed, nameOf(snapshot.Kind))
	}
	live, _ := s.liveDatasets(ctx, found[0].AppID)
	for _, dataset := range live {
		if !slices.Contains(changed, nameOf(dataset.Kind)) {
			unchanged = append(unchanged, nameOf(dataset.Kind))
		}
	}
	return fmt.Sprintf("The app's %s went back to %s. Its %s did not change.",
		strings.Join(changed, " and "), describeTime(found.at()), strings.Join(append([]string{"code"}, unchanged...), " and "))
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
