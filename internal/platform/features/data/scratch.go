package data

import (
	"context"
	"errors"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// TryMigrations applies plans in turn to a new, empty database, and drops it. It returns the outcome of the last.
// The dataset never becomes current, so Sweep removes one that a crash leaves.
func (s *Service) TryMigrations(ctx context.Context, call *ops.Call, engine appconfig.Database, plans ...migrate.Plan) (outcome migrate.Outcome, err error) {
	scratch, err := s.add(ctx, newDataset(devPlace(call.App.ID, call.Person), store.DatasetKind(engine)), nil)
	if err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, s.remove(context.WithoutCancel(ctx), scratch)) }()
	for _, plan := range plans {
		reply, err := s.run(ctx, scratch, task.Request{Action: task.Apply, Plan: plan})
		if err != nil {
			return outcome, err
		}
		outcome = reply.Outcome
	}
	return outcome, nil
}
