package data

import (
	"context"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// walEngine keeps base backups and the write-ahead log of a PostgreSQL cluster that the platform runs.
type walEngine struct{ *Service }

func (e walEngine) record(ctx context.Context, database store.Dataset, last store.Snapshot, automatic bool) (string, int64, error) {
	account, err := e.account(database)
	if err != nil {
		return "", 0, err
	}
	ctx, stopLimiting := e.Disk.Limit(ctx)
	defer stopLimiting()
	// A base backup that can wait does, if a deploy is waiting or the disk is low.
	disk, err := e.Disk.Usage()
	return e.Cluster.Capture(ctx, account, last.Ref, automatic && err == nil && !disk.Low())
}

func (e walEngine) restore(ctx context.Context, snapshot store.Snapshot, into store.Dataset) error {
	account, err := e.account(into)
	if err != nil {
		return err
	}
	ctx, stopLimiting := e.Disk.Limit(ctx)
	defer stopLimiting()
	return e.Cluster.Recover(ctx, account, snapshot.Ref)
}

func (e walEngine) prune(ctx context.Context, appID string, _ store.DatasetKind, keep []store.Snapshot) error {
	var refs []string
	for _, snapshot := range keep {
		refs = append(refs, snapshot.Ref)
	}
	return e.Cluster.Prune(ctx, appID, refs)
}
