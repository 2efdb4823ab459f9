package data

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// pastIdle is how long a copy of the past waits for another query.
const pastIdle = 10 * time.Minute

// withDatabase passes use the live database, a preview's, or a copy of the live one as it was. It returns that copy's time.
func (s *Service) withDatabase(ctx context.Context, app store.App, preview, when string, use func(store.Dataset) error) (time.Time, error) {
	if when == "" {
		database, err := s.database(ctx, app, preview)
		if err == nil {
			err = use(database)
		}
		return time.Time{}, err
	}
	if preview != "" {
		return time.Time{}, api.Errorf(api.CodeInvalidInput, "A preview's data has no history.").Then("Name a preview or a time, and not both.")
	}
	found, err := s.resolve(ctx, app, when, onlyDatabase)
	if err != nil {
		return time.Time{}, err
	}
	return found.at().Time(), s.withPastCopy(ctx, found[0], use)
}

// withPastCopy passes use a database made from a snapshot, which it must not change.
// An app has one such copy at a time. It is kept for a while, since one question about the past leads to another.
func (s *Service) withPastCopy(ctx context.Context, snapshot store.Snapshot, use func(store.Dataset) error) error {
	ctx, unlock, err := s.Locks.Lock(ctx, "past "+snapshot.AppID)
	if err != nil {
		return err
	}
	defer unlock()
	id := string(snapshot.Kind) + strings.TrimPrefix(snapshot.ID, "snap")
	datasets, err := s.DB.Datasets(ctx, snapshot.AppID)
	if err != nil {
		return fmt.Errorf("list datasets: %w", err)
	}
	var past store.Dataset
	for _, dataset := range datasets {
		// A copy from before this start may have lost its files, as in a backup.
		if dataset.ID == id && dataset.State == store.DatasetPast && dataset.ChangedAt >= s.started {
			past = dataset
		} else if dataset.ID == id || dataset.State == store.DatasetPast {
			if err := s.removePastCopy(ctx, dataset); err != nil {
				return err
			}
		}
	}
	if past.ID == "" {
		if err := s.Disk.Check(); err != nil {
			return err
		}
		past = store.Dataset{ID: id, DataPlace: placeOf(snapshot.AppID, ""), Kind: snapshot.Kind}
		if past, err = s.add(ctx, past, func(into store.Dataset) error { return s.restoreInto(ctx, snapshot, into) }); err != nil {
			return migrate.Explain(api.CodeSnapshotFailed, err)
		}
	}
	if err := s.DB.KeepPastDataset(ctx, past.ID, store.Now()); err != nil {
		return err
	}
	past.State = store.DatasetPast
	return use(past)
}

// expirePastCopies runs until ctx ends. It waits for whoever is reading one, which a slow download can make long.
func (s *Service) expirePastCopies(ctx context.Context, interval time.Duration) {
	// No copy from before this start is used again.
	for idle := time.Duration(0); ctx.Err() == nil; idle = pastIdle {
		if err := s.removePastCopies(ctx, idle); err != nil && ctx.Err() == nil {
			slog.Error("remove copies of the past", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}

// removePastCopies removes those that nobody has used for a while.
func (s *Service) removePastCopies(ctx context.Context, idle time.Duration) error {
	copies, err := s.DB.PastDatasets(ctx, store.Now().Add(-idle))
	for _, past := range copies {
		held, unlock, failure := s.Locks.Lock(ctx, "past "+past.AppID)
		if failure == nil {
			// It may have been used or removed during the wait.
			if now, lookErr := s.DB.Dataset(held, past.ID); lookErr == nil && now.ChangedAt == past.ChangedAt {
				failure = s.removePastCopy(held, past)
			}
			unlock()
		}
		err = errors.Join(err, failure)
	}
	return err
}

// removePastCopy first dates it back, so that one whose removal is cut short is never read.
func (s *Service) removePastCopy(ctx context.Context, past store.Dataset) error {
	if err := s.DB.KeepPastDataset(ctx, past.ID, 0); err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.remove(ctx, past)
}
