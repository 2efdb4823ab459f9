package data

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/features/data/postgres"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
)

// Where an app finds its data. The paths never change, so a path that an app has stored still holds in a copy.
const (
	databaseFolder = "/data/database"
	databaseFile   = "app.db"
	filesFolder    = "/data/files"
	filesVariable  = "GHOSTY_FILES_DIR"
)

// placeholderPassword is never asked for, and is there for the tools that insist on one.
const placeholderPassword = "unused"

// Provider gives processes their data. It needs nothing that runs apps, so it is made before them.
type Provider struct {
	db      *store.Store
	vault   *vault.Vault
	cluster *postgres.Cluster
}

// NewProvider returns the provider of a store's datasets.
func NewProvider(db *store.Store, vault *vault.Vault, cluster *postgres.Cluster) *Provider {
	return &Provider{db, vault, cluster}
}

// Provide is the routing.Provider of the database and files that a version's config asks for.
func (p *Provider) Provide(ctx context.Context, version routing.Version, spec *runner.Spec) error {
	for _, kind := range kindsOf(version.Config()) {
		dataset, err := p.db.CurrentDataset(ctx, store.DataPlace{EnvironmentKey: version.Key()}, kind)
		if at := slices.IndexFunc(version.Datasets, func(d store.Dataset) bool { return d.Kind == kind }); at >= 0 {
			dataset = version.Datasets[at]
		} else if err != nil {
			return fmt.Errorf("find %s dataset: %w", kind, err)
		}
		if err := p.attach(dataset, spec); err != nil {
			return err
		}
		if kind == store.KindPostgres {
			p.cluster.AdmitNeon(ctx, spec)
		}
		if kind == store.KindFiles {
			showPersisted(version, &spec.Volumes[len(spec.Volumes)-1])
		}
	}
	return nil
}

// attach gives a process a dataset, and the variables that say where it is.
func (p *Provider) attach(dataset store.Dataset, spec *runner.Spec) error {
	switch dataset.Kind {
	case store.KindFiles:
		spec.Volumes = append(spec.Volumes, runner.Volume{Name: dataset.ID, Path: filesFolder, Env: func(path string) []string {
			return []string{filesVariable + "=" + path}
		}})
	case store.KindSQLite:
		spec.Volumes = append(spec.Volumes, runner.Volume{Name: dataset.ID, Path: databaseFolder, SQLite: true, Env: func(path string) []string {
			// A large sort would not fit in the temporary folder, which is memory.
			return append(migrate.Database{Engine: appconfig.SQLite, Source: filepath.Join(path, databaseFile)}.Env(), "SQLITE_TMPDIR="+path)
		}})
	case store.KindPostgres:
		account, err := p.account(dataset)
		if err != nil {
			return err
		}
		p.attachAccount(account, spec)
	}
	return nil
}

// BuildEnv gives a build the app's variables with nothing behind them, since frameworks load an app's code to build it.
func (p *Provider) BuildEnv(config appconfig.Config) (env []string) {
	switch config.Database {
	case appconfig.SQLite:
		env = migrate.Database{Engine: appconfig.SQLite, Source: ":memory:"}.Env()
	case appconfig.Postgres:
		env = migrate.PostgresAt("127.0.0.1:1", placeholderPassword).Env()
	}
	if config.FileStorage {
		env = append(env, filesVariable+"=/tmp")
	}
	return env
}
