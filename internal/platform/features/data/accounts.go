package data

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/features/data/postgres"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// accountOf names a PostgreSQL dataset's account. To sign in to it takes the one from Provider.account.
func accountOf(dataset store.Dataset) postgres.Account {
	return postgres.Account{Name: "ghosty_" + strings.TrimPrefix(dataset.ID, string(dataset.Kind)+"-"), AppID: dataset.AppID, Volume: dataset.ID}
}

func (p *Provider) account(dataset store.Dataset) (postgres.Account, error) {
	account := accountOf(dataset)
	if dataset.PersonID == "" {
		account.Log = logs.Output(dataset.AppID, dataset.Preview)
	}
	if p.db != nil {
		account.MemoryMB = func(ctx context.Context) int {
			app, _ := p.db.App(ctx, dataset.AppID) // Without it, the default is right for nearly every app.
			return app.Config.V.PostgresMemoryMB()
		}
	}
	password, err := p.vault.Open(dataset.Password, passwordBinding(dataset))
	account.Password = string(password)
	return account, err
}

// attachAccount gives a process a listener for an account. Of several, the last is the one in DATABASE_URL.
func (p *Provider) attachAccount(account postgres.Account, spec *runner.Spec) {
	spec.Services = append(spec.Services, runner.Service{
		Env:    func(address string) []string { return migrate.PostgresAt(address, placeholderPassword).Env() },
		Serve:  func(listener net.Listener) { p.cluster.Accept(listener, account) },
		Data:   p.cluster.OnDisk(account),
		Memory: func() int64 { return p.cluster.Memory(account) },
	})
}

// attachForTask gives a task a PostgreSQL database, and PostgreSQL's programs.
func (s *Service) attachForTask(ctx context.Context, database store.Dataset, action task.Action, spec *runner.Spec) error {
	programs, err := s.Cluster.DumpTool()
	if err != nil {
		return err
	}
	spec.Tools = []runner.Tool{programs}
	account, err := s.account(database)
	if err != nil {
		return err
	}
	switch action {
	case task.Apply:
		account.Purpose = postgres.Migrating
	case task.Load, task.Compare:
		account.Purpose = postgres.Maintenance
	case task.Dump:
		account.Purpose = postgres.Maintenance
		if account, err = s.Cluster.ForCopying(ctx, account); err != nil {
			return migrate.Describe("The database could not be copied", err)
		}
	}
	// A task could not say why its database fails to start, and a long start would use up its time.
	if err := s.Cluster.Start(ctx, account); err != nil {
		return err
	}
	s.attachAccount(account, spec)
	return nil
}

// attachForMigrating has the app's own migration tool give way to the live app, on PostgreSQL.
func (p *preparation) attachForMigrating(database store.Dataset, spec *runner.Spec) error {
	if database.Kind != store.KindPostgres {
		return nil
	}
	account, err := p.account(database)
	account.Purpose = postgres.Migrating
	account.OnLockWait = func() {
		p.say("A transaction of the running app holds a table that the migration needs. The app goes first, and the migration is tried again for up to %v.", task.LongestLockWait)
	}
	p.attachAccount(account, spec)
	return err
}

// LeaveSharedCluster moves the databases that are still in format 1's one cluster, without waiting for each to be used.
func (s *Service) LeaveSharedCluster(ctx context.Context) error {
	datasets, err := s.DB.Datasets(ctx, "")
	for _, dataset := range datasets {
		if dataset.Kind != store.KindPostgres {
			continue
		}
		account, failure := s.account(dataset)
		if failure == nil {
			failure = s.Cluster.LeaveShared(ctx, account)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("move %s: %w", dataset.ID, failure))
		}
	}
	return err
}
