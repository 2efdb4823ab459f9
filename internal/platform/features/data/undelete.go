package data

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// undelete makes a deleted app's databases anew from their last snapshots. Its live files were never removed.
func (s *Service) undelete(ctx context.Context, call *ops.Call, result *api.UndeletedApp) error {
	place := placeOf(call.App.ID, "")
	ctx, unlock, err := s.lock(ctx, place)
	if err != nil {
		return err
	}
	defer unlock()
	for _, kind := range []store.DatasetKind{store.KindSQLite, store.KindPostgres} {
		if _, err := s.DB.CurrentDataset(ctx, place, kind); err == nil {
			continue
		} else if !errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("find database: %w", err)
		}
		last, err := s.DB.SnapshotAt(ctx, call.App.ID, kind, store.Now())
		if errors.Is(err, store.ErrNotFound) {
			if string(call.App.Config.V.Database) == string(kind) {
				result.Notes = append(result.Notes, "No snapshot of its database is kept, so that starts empty.")
			}
			continue
		} else if err != nil {
			return fmt.Errorf("find last snapshot: %w", err)
		}
		_, err = s.replace(ctx, place, kind, func(into store.Dataset) error {
			return errors.Join(s.restoreInto(ctx, last, into), s.DB.SetDatasetUndone(ctx, into.ID, last.Undone.V))
		})
		if err != nil {
			return migrate.Explain(api.CodeSnapshotFailed, err)
		}
		if last.Reason != api.SnapshotBeforeDelete {
			result.Notes = append(result.Notes, fmt.Sprintf("Its %s database is as it was at %s UTC, the latest moment that is kept.", kind, last.CreatedAt.Time().Format(time.DateTime)))
		}
	}
	return nil
}
