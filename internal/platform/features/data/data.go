// Package data keeps what apps store: their databases and files, for the live app, each preview and each builder.
//
// Each is a dataset with a row in the store. One is never emptied or overwritten: another is filled beside it, the rows
// are swapped in one transaction, and the old one is removed afterwards. So a crash at any point loses nothing.
// Live data also has a history: snapshots, which an engine stores, each with a row in the store.
// The server never opens an app's database itself: a task does, in the app's sandbox.
package data

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/data/postgres"
	"github.com/ghosty/ghosty/internal/platform/features/secrets"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// maxReaders bounds the sandboxes that queries start at once.
const maxReaders = 8

// Options are what data needs.
type Options struct {
	Locks   *locks.Set
	DB      *store.Store
	Vault   *vault.Vault
	Runner  runner.Runner
	Cluster *postgres.Cluster
	Sites   *routing.Sites
	Secrets *secrets.Store
	// Disk keeps migrations, snapshots and other copies from taking the room that live data needs.
	Disk diskspace.Guard
	// Room tells what is left of a place's allowance. An upload that passed it would have the app stopped.
	Room func(ctx context.Context, appID, preview string) (int64, error)
	// OnCluster says that an app's processes may run on several machines.
	OnCluster bool
}

// Service implements the operations on apps' data.
type Service struct {
	Options
	*Provider
	readers *semaphore.Weighted
	started store.Time
	// finishing counts the snapshots that recordMeanwhile has named, and ending cuts them short.
	finishing sync.WaitGroup
	ending    context.Context
	end       func()
}

// New returns the service.
func New(options Options) *Service {
	s := &Service{Options: options, Provider: NewProvider(options.DB, options.Vault, options.Cluster), readers: semaphore.NewWeighted(maxReaders), started: store.Now()}
	s.ending, s.end = context.WithCancel(context.Background())
	return s
}

// Close gives the snapshots that deploys have named a short while to be finished. No deploy may be running.
func (s *Service) Close() {
	defer time.AfterFunc(15*time.Second, s.end).Stop()
	s.finishing.Wait()
}

// Bind gives the operations their handlers.
func (s *Service) Bind(r *ops.Registry) {
	ops.Bind(r, api.QueryData, s.query)
	ops.Bind(r, api.ListTables, s.listTables)
	ops.Bind(r, api.ReadTable, s.readTable)
	ops.Bind(r, api.ExportTable, s.exportTable)
	ops.Bind(r, api.ChangeData, s.changeData)
	ops.Bind(r, api.ListSnapshots, s.listSnapshots)
	ops.Bind(r, api.TakeSnapshot, s.takeSnapshot)
	ops.Bind(r, api.RestoreSnapshot, s.restore)
	ops.Bind(r, api.DownloadSnapshot, s.downloadSnapshot)
	ops.Bind(r, api.ListStoredFiles, s.listFiles)
	ops.Bind(r, api.DownloadStoredFile, s.downloadFile)
	ops.Bind(r, api.UploadStoredFile, s.uploadFile)
	ops.Bind(r, api.OpenDevDatabase, s.openDevDatabase)
	ops.Bind(r, api.GetDevDatabase, s.getDevDatabase)
}

// lock is held by whatever makes, migrates, replaces or removes a place's datasets.
func (s *Service) lock(ctx context.Context, place store.DataPlace) (held context.Context, unlock func(), err error) {
	return s.Locks.Lock(ctx, fmt.Sprint("data ", place))
}

func placeOf(appID, preview string) store.DataPlace {
	return store.DataPlace{EnvironmentKey: store.EnvironmentKey{AppID: appID, Preview: preview}}
}

// database returns the database that an environment uses, or last used if its code now asks for none.
func (s *Service) database(ctx context.Context, app store.App, preview string) (store.Dataset, error) {
	place := placeOf(app.ID, preview)
	environment, err := s.DB.Environment(ctx, place.EnvironmentKey)
	if errors.Is(err, store.ErrNotFound) {
		return store.Dataset{}, noPreview(app)
	} else if err != nil {
		return store.Dataset{}, fmt.Errorf("find environment: %w", err)
	}
	config := app.Config.V
	if deploy, err := s.DB.Deploy(ctx, app.ID, environment.DeployID); err == nil {
		config = deploy.Build.V.Config
	} else if !errors.Is(err, store.ErrNotFound) {
		return store.Dataset{}, fmt.Errorf("find deploy: %w", err)
	}
	for _, kind := range []store.DatasetKind{store.DatasetKind(config.Database), store.KindSQLite, store.KindPostgres} {
		if dataset, err := s.DB.CurrentDataset(ctx, place, kind); !errors.Is(err, store.ErrNotFound) {
			return dataset, err
		}
	}
	return store.Dataset{}, api.Errorf(api.CodeNoDatabase, "%s has no database.", describePlace(app, preview)).
		Then(`To give it one, set "database" to "sqlite" or "postgres" in app.config.json, and deploy.`)
}

// describePlace starts a sentence about the live app or one of its previews.
func describePlace(app store.App, preview string) string {
	if preview == "" {
		return "The app " + app.Name
	}
	return fmt.Sprintf("The preview %s of %s", preview, app.Name)
}

func noPreview(app store.App) error {
	return api.Errorf(api.CodeNotFound, "The app %s has no preview of that name.", app.Name).Then("`ghosty preview list` lists them.")
}
