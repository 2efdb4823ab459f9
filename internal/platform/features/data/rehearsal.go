package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/problem"
)

// rehearsalVariable is set while a migrate command runs on a copy, for one that also acts outside its database.
const rehearsalVariable = "GHOSTY_REHEARSAL=1"

// rehearse runs the migrate command on a copy of the live data, and refuses what it would drop or apply again unasked.
// A sample is enough to see that there is nothing to migrate, so such a deploy takes no longer for a large database.
func (p *preparation) rehearse(ctx context.Context) (dropped []string, err error) {
	if err := p.Disk.Check(); err != nil {
		return nil, err
	}
	file := store.NewID("dump")
	defer p.removeDump(context.WithoutCancel(ctx), p.place.AppID, file)
	sampled, err := p.run(ctx, p.database, task.Request{Action: task.Dump, File: file, Rehearsal: true})
	if err != nil || sampled.Sample.Empty {
		return nil, err
	}
	effect, err := p.runOnCopy(ctx, file, false)

	// The command may have failed for want of the rows or files that were left out.
	partial := sampled.Sample.Omitted != nil
	lacking := exitedBadly(err) && (partial || len(kindsOf(p.version.Config())) > 1)
	if lacking || partial && effect.SchemaChanged {
		if err := p.removeDump(ctx, p.place.AppID, file); err != nil {
			return nil, err
		}
		if _, err := p.run(ctx, p.database, task.Request{Action: task.Dump, File: file}); err != nil {
			return nil, err
		}
		effect, err = p.runOnCopy(ctx, file, lacking)
	}
	if failure, ok := errors.AsType[*store.Failure](err); ok {
		failure.Cause += " It ran on a copy, so the data is as it was."
		failure.DataUnchanged = true
	}
	if err != nil {
		return nil, err
	}

	if err := p.refuseReapplying(ctx, effect.Applied); err != nil {
		return nil, err
	}
	if len(effect.Dropped) > 0 && !p.version.Deploy.ConfirmDataLoss {
		return nil, &migrate.Error{Reason: migrate.LosesData, Problem: problem.Problem{
			Cause: fmt.Sprintf("The migration command, `%s`, would drop stored data: %s.", p.version.Release().Migrate, migrate.List(effect.Dropped)),
		}}
	}
	return effect.Dropped, nil
}

func exitedBadly(err error) bool {
	if fault, ok := errors.AsType[*migrate.Error](err); ok {
		return fault.Reason != migrate.Unanswered
	}
	failure, ok := errors.AsType[*store.Failure](err)
	return ok && failure.Reason == "" && !failure.OutOfMemory
}

// runOnCopy runs the command on a database loaded from a dump, beside empty folders or copies of the live ones.
func (p *preparation) runOnCopy(ctx context.Context, dump string, withFiles bool) (effect migrate.Effect, err error) {
	version := p.version
	defer func() {
		for _, copied := range version.Datasets {
			if err := p.remove(context.WithoutCancel(ctx), copied); err != nil {
				slog.Error("remove a rehearsal's data", "app", p.place.AppID, "error", err)
			}
		}
	}()
	var database store.Dataset
	for _, kind := range kindsOf(version.Config()) {
		var fill func(store.Dataset) error
		if kind.IsDatabase() {
			fill = func(into store.Dataset) error {
				database = into
				_, err := p.run(ctx, into, task.Request{Action: task.Load, File: dump, Rehearsal: true})
				return err
			}
		} else if withFiles {
			if fill, err = p.liveCopier(ctx, kind); err != nil && !errors.Is(err, store.ErrNotFound) {
				return effect, err
			} else if err != nil {
				fill = nil
			}
		}
		copied, err := p.add(ctx, newDataset(p.place, kind), fill)
		if err != nil {
			return effect, err
		}
		version.Datasets = append(version.Datasets, copied)
		if !kind.IsDatabase() {
			unheard := preparation{Service: p.Service, version: version, log: io.Discard}
			if err := unheard.seedPersisted(ctx, copied); err != nil {
				return effect, err
			}
		}
	}

	p.say("Trying the migration on a copy of the data: %s", version.Release().Migrate)
	if err := p.runCommand(ctx, version, database, rehearsalVariable); err != nil {
		return effect, err
	}
	compared, err := p.run(ctx, database, task.Request{Action: task.Compare, File: dump})
	return compared.Effect, err
}
