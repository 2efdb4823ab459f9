package data

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// kindsOf lists the datasets that a config asks for.
func kindsOf(config appconfig.Config) (kinds []store.DatasetKind) {
	if config.Database != "" {
		kinds = append(kinds, store.DatasetKind(config.Database))
	}
	if config.FileStorage || len(config.Persist) > 0 {
		kinds = append(kinds, store.KindFiles)
	}
	return kinds
}

// ensure returns a place's dataset of a kind, which it makes, empty, if there is none. The caller holds the place's lock.
func (s *Service) ensure(ctx context.Context, place store.DataPlace, kind store.DatasetKind) (store.Dataset, error) {
	dataset, err := s.DB.CurrentDataset(ctx, place, kind)
	if !errors.Is(err, store.ErrNotFound) {
		return dataset, err
	}
	return s.replace(ctx, place, kind, nil)
}

// replace gives a place a new dataset: an empty one, or a copy that fill makes. The one before it is left for removeUnused.
// The caller holds the place's lock.
func (s *Service) replace(ctx context.Context, place store.DataPlace, kind store.DatasetKind, fill func(store.Dataset) error) (store.Dataset, error) {
	dataset, err := s.add(ctx, newDataset(place, kind), fill)
	if err != nil {
		return dataset, err
	}
	swapped := []store.Dataset{dataset}
	err = s.swap(ctx, fill != nil, swapped)
	return swapped[0], err
}

func newDataset(place store.DataPlace, kind store.DatasetKind) store.Dataset {
	return store.Dataset{ID: store.NewID(string(kind)), DataPlace: place, Kind: kind}
}

// add makes a dataset that nothing uses yet, whole or not at all.
func (s *Service) add(ctx context.Context, dataset store.Dataset, fill func(store.Dataset) error) (store.Dataset, error) {
	dataset.State, dataset.Copied, dataset.ChangedAt = store.DatasetLoading, fill != nil, store.Now()
	if dataset.Kind == store.KindPostgres {
		if err := s.Cluster.Ready(); err != nil {
			return dataset, err
		}
		dataset.Password = s.Vault.Seal([]byte(rand.Text()), passwordBinding(dataset))
	}
	if err := s.DB.AddDataset(ctx, dataset); err != nil {
		return dataset, fmt.Errorf("add dataset: %w", err)
	}
	if err := s.create(ctx, dataset, fill); err != nil {
		return dataset, errors.Join(err, s.remove(context.WithoutCancel(ctx), dataset))
	}
	return dataset, nil
}

// swap makes new datasets of one place current, all at once, and updates them to say so.
// With pause, an app that runs there is stopped for that moment, while its requests wait.
func (s *Service) swap(ctx context.Context, pause bool, datasets []store.Dataset) error {
	// A swap that is cut short could have been stored or not, so it is seen through.
	detached := context.WithoutCancel(ctx)
	record := func(q *store.Queries) error {
		now := store.Now()
		for i := range datasets {
			datasets[i].State, datasets[i].ChangedAt = store.DatasetCurrent, now
			if err := q.MakeDatasetCurrent(detached, datasets[i]); err != nil {
				return err
			}
		}
		return nil
	}
	if site := s.Sites.Find(datasets[0].AppID, datasets[0].Preview); site != nil && pause {
		return site.Pause(ctx, record)
	}
	return s.DB.Tx(detached, record)
}

// create makes what a dataset's row stands for.
func (s *Service) create(ctx context.Context, dataset store.Dataset, fill func(store.Dataset) error) error {
	if dataset.Kind == store.KindPostgres {
		account, err := s.account(dataset)
		if err != nil {
			return err
		}
		if err := s.Cluster.Create(ctx, account); err != nil {
			return err
		}
		if fill == nil {
			s.Cluster.Warm(account) // It is initialised while the app builds.
		}
	}
	if fill != nil {
		return fill(dataset)
	}
	if dataset.Kind != store.KindSQLite {
		return nil
	}
	// Applying nothing makes the file.
	_, err := s.run(ctx, dataset, task.Request{Action: task.Apply})
	return err
}

// destroy is the reverse of create, and safe to repeat.
func (s *Service) destroy(ctx context.Context, dataset store.Dataset) error {
	if dataset.Kind == store.KindPostgres {
		return s.Cluster.Drop(ctx, accountOf(dataset))
	}
	return s.Runner.RemoveVolume(ctx, dataset.AppID, dataset.ID)
}

func (s *Service) remove(ctx context.Context, dataset store.Dataset) error {
	if err := s.destroy(ctx, dataset); err != nil {
		return fmt.Errorf("remove dataset %s: %w", dataset.ID, err)
	}
	return s.DB.DeleteDataset(ctx, dataset.ID)
}

func passwordBinding(dataset store.Dataset) string { return "dataset/" + dataset.ID }
