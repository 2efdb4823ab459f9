package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/problem"
)

// preparation is one attempt to ready an environment's data for a deploy.
type preparation struct {
	*Service
	version routing.Version
	place   store.DataPlace
	log     io.Writer
	// database has no id if the version asks for none.
	database store.Dataset
	// datasets holds that, and the files.
	datasets []store.Dataset
	notes    []string
	// lasting says what stays changed even if the deploy goes no further.
	lasting string
}

// Prepare readies the data that a version will run on, and migrates it if the deploy brings new code. It is safe to repeat.
// It returns notes for the deploy's result, and what to add to any later failure. A fault of the app is a *store.Failure.
func (s *Service) Prepare(ctx context.Context, version routing.Version, log io.Writer) (notes []string, lasting string, err error) {
	p := &preparation{Service: s, version: version, place: store.DataPlace{EnvironmentKey: version.Key()}, log: log}
	if len(kindsOf(version.Config())) == 0 && version.Release().Migrate == "" && !version.Deploy.CopyLiveData {
		return nil, "", nil
	}
	ctx, unlock, err := s.lock(ctx, p.place)
	if err != nil {
		return nil, "", err
	}
	defer unlock()
	err = p.explain(p.prepare(ctx))
	return p.notes, p.lasting, err
}

func (p *preparation) prepare(ctx context.Context) error {
	deploy := p.version.Deploy
	if deploy.CopyLiveData {
		if err := p.copyLiveData(ctx); err != nil {
			return err
		}
	}
	for _, kind := range kindsOf(p.version.Config()) {
		dataset, err := p.ensure(ctx, p.place, kind)
		if err != nil {
			return err
		}
		if p.datasets = append(p.datasets, dataset); kind != store.KindFiles {
			p.database = dataset
		} else if err := p.seedPersisted(ctx, dataset); err != nil {
			return err
		}
	}
	if deploy.Kind != api.KindCode && deploy.Kind != api.KindRedeploy {
		return nil
	}
	// A later migration may be just what the person wants to look behind.
	if deploy.DataAt != 0 && (p.database.ID == "" || p.database.Copied) {
		p.lasting = fmt.Sprintf("The preview has the live app's data of %s, with no later migration applied. If this code needs one, `ghosty preview %s` applies those in the folder.",
			describeTime(deploy.DataAt), deploy.Preview)
		p.notes = append(p.notes, p.lasting)
		return nil
	}
	if err := p.noteOtherEngine(ctx); err != nil {
		return err
	}
	if p.version.Release().Migrate != "" {
		if err := p.migrateByCommand(ctx); err != nil {
			return err
		}
	}
	if p.database.ID != "" {
		if err := p.applyFiles(ctx); err != nil {
			return err
		}
	}
	for _, dataset := range p.datasets {
		if p.lasting == "" || dataset.Undone.V.Columns == nil {
			continue
		}
		// Migrating has caught up with the code.
		if err := p.DB.SetDatasetUndone(ctx, dataset.ID, store.Undone{Checksums: dataset.Undone.V.Checksums}); err != nil {
			return err
		}
	}
	return nil
}

// noteOtherEngine warns an app that has changed engines that its rows did not come along.
func (p *preparation) noteOtherEngine(ctx context.Context) error {
	if p.database.ID == "" || p.database.Migrated != "" || p.database.Copied {
		return nil
	}
	other := store.KindSQLite
	if p.database.Kind == other {
		other = store.KindPostgres
	}
	_, err := p.DB.CurrentDataset(ctx, p.place, other)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	p.notes = append(p.notes, fmt.Sprintf(
		`The %s database is a separate one. Nothing was copied from the %s database, which is kept: set "database" back to use it again.`, p.database.Kind, other))
	return err
}

// explain turns a fault in the app's SQL, or something the server lacks, into the deploy's failure.
func (p *preparation) explain(err error) error {
	if lack, ok := errors.AsType[*api.Error](err); ok {
		return &store.Failure{Stage: store.StagePlatform, Problem: problem.Problem{Cause: lack.Message, Next: lack.Next}}
	}
	fault, ok := errors.AsType[*migrate.Error](err)
	if !ok {
		return err
	}
	failure := &store.Failure{Stage: store.StageMigrate, Problem: fault.Problem}
	if p.lasting == "" && !p.version.Deploy.CopyLiveData {
		failure.Cause = strings.TrimSuffix(failure.Cause, ".") + ". The data is as it was."
		failure.DataUnchanged = true
	}
	switch {
	case fault.Reason == migrate.StatementRefused:
		failure.Reason = store.ReasonStatementRefused
	case fault.Reason == migrate.LosesData:
		failure.Next = fmt.Sprintf("Ask the person. Only if they agree to lose that data, run `ghosty deploy --confirm-data-loss %[1]s` "+
			"(deploy_app takes confirm_data_loss), or after a git push `ghosty redeploy --confirm-data-loss %[1]s`. "+
			"Otherwise change the migration so that it keeps the data.", p.version.Config().Name)
	case fault.Reason == migrate.HistoryDiffers && !p.place.Live():
		failure.Next += fmt.Sprintf(" Or, if it never went live, start the preview's data afresh: `ghosty preview rm %s`, then make it again.", p.place.Preview)
	}
	return failure
}

// say adds a line of the platform's own to the deploy's log.
func (p *preparation) say(format string, args ...any) {
	fmt.Fprintf(p.log, logs.StepMark+format+"\n", args...)
}
