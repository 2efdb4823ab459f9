package data

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func (s *Service) changeData(ctx context.Context, call *ops.Call, in api.ChangeDataInput) (api.DataChange, error) {
	// The lock keeps a restore or a migration from coming between the snapshot and the change.
	ctx, unlock, err := s.lock(ctx, placeOf(call.App.ID, in.Preview))
	if err != nil {
		return api.DataChange{}, err
	}
	defer unlock()
	database, err := s.database(ctx, call.App, in.Preview)
	if err == nil {
		err = s.checkCaller(ctx, call, database)
	}
	if err != nil {
		return api.DataChange{}, err
	}
	if in.Confirm != "" && in.Confirm != call.App.Name {
		return api.DataChange{}, api.Errorf(api.CodeConfirmationMismatch, "The confirmation does not match the app's name, so nothing was changed.").
			Then("Leave it out for a dry run. If the person wants what that shows, give the app's exact name.")
	}

	request := task.Request{Action: task.Change, SQL: in.SQL}
	reply, err := s.readRedacted(ctx, database, request)
	if err != nil {
		return api.DataChange{}, err
	}
	var before store.Snapshot
	if request.Apply = in.Confirm != ""; request.Apply {
		// The dry run came first, so SQL with a mistake leaves no snapshot.
		if database.Live() {
			if before, err = s.snapshotFor(ctx, call, database, "Rows changed"); err != nil {
				return api.DataChange{}, err
			}
		}
		// A caller who leaves now must not cut it short between its commit and its audit record.
		if reply, err = s.readRedacted(context.WithoutCancel(ctx), database, request); err != nil {
			return api.DataChange{}, err
		}
	}
	change := reply.Change
	change.Sample, change.SnapshotID = reply.Rows, before.ID
	change.Note = describeChange(call.App, change)
	call.Note("applied", fmt.Sprint(change.Applied))
	call.Note("rows_affected", fmt.Sprint(change.RowsAffected))
	return change, nil
}

// snapshotFor records a live dataset before a person changes it, and names the snapshot in their audit record.
func (s *Service) snapshotFor(ctx context.Context, call *ops.Call, dataset store.Dataset, what string) (store.Snapshot, error) {
	snapshot, err := s.record(ctx, store.Snapshot{Reason: api.SnapshotBeforeChange, Label: what + " by " + call.Person.Email}, dataset)
	call.Note("snapshot_id", snapshot.ID)
	return snapshot, migrate.Explain(api.CodeSnapshotFailed, err)
}

func describeChange(app store.App, change api.DataChange) string {
	switch {
	case change.RowsAffected == 0 && len(change.Tables) == 0:
		return "No row matches, so nothing was changed."
	case !change.Applied:
		return fmt.Sprintf("This was a dry run, and changed nothing. If the person wants it, run it again with `--confirm %[1]s` (a tool takes confirm: %[1]q).", app.Name)
	case change.SnapshotID == "":
		return "The change is applied."
	}
	return fmt.Sprintf("The change is applied. `ghosty query --at %[1]s` reads the rows as they were. "+
		"`ghosty snapshots restore %[1]s --confirm %[2]s` undoes it, along with every later write.", change.SnapshotID, app.Name)
}

// checkCaller refuses a caller who may not change a dataset.
func (s *Service) checkCaller(ctx context.Context, call *ops.Call, dataset store.Dataset) error {
	live, err := s.DB.HoldsLiveData(ctx, dataset.EnvironmentKey)
	return cmp.Or(err, call.CheckData(live))
}
