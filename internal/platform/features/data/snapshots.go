package data

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	// snapshotVolume holds a file named for each snapshot. No process of the app's own ever sees it.
	snapshotVolume = "snapshots"
	// An app keeps its latest snapshots of each reason, so that many of one never push out those of another.
	keptDaily = 7
	keptOther = 10
	day       = 24 * time.Hour
)

// snapshot copies a live database, while the app goes on using it.
func (s *Service) snapshot(ctx context.Context, database store.Dataset, reason api.SnapshotReason, deployID string) (store.Snapshot, error) {
	if err := s.Disk.Check(); err != nil {
		return store.Snapshot{}, err
	}
	snapshot := store.Snapshot{
		ID: store.NewID("snap"), AppID: database.AppID, Kind: database.Kind, Reason: reason, DeployID: deployID, CreatedAt: store.Now(),
	}
	dumped, err := s.run(ctx, database, task.Request{Action: task.Dump, File: snapshot.ID})
	if err != nil {
		s.removeDump(context.WithoutCancel(ctx), database.AppID, snapshot.ID) // A task that was killed leaves half a file.
		return store.Snapshot{}, err
	}
	snapshot.Bytes = dumped.Bytes
	if err := s.DB.AddSnapshot(ctx, snapshot); err != nil {
		return store.Snapshot{}, fmt.Errorf("record snapshot: %w", err)
	}
	if err := s.prune(ctx, database.AppID); err != nil {
		slog.Error("remove old snapshots", "app", database.AppID, "error", err)
	}
	return snapshot, nil
}

// prune removes an app's surplus snapshots, and any file that a crash left without a row.
func (s *Service) prune(ctx context.Context, appID string) error {
	snapshots, err := s.DB.Snapshots(ctx, appID)
	if err != nil {
		return err
	}
	recorded, seen := map[string]bool{}, map[[2]string]int{}
	for _, snapshot := range snapshots {
		group, kept := [2]string{string(snapshot.Kind), string(snapshot.Reason)}, keptOther
		if snapshot.Reason == api.SnapshotDaily {
			kept = keptDaily
		}
		recorded[snapshot.ID] = true
		if seen[group]++; seen[group] > kept {
			err = errors.Join(err, s.removeSnapshot(ctx, snapshot))
		}
	}

	files, missing := s.Runner.OpenVolume(ctx, appID, snapshotVolume)
	if missing != nil {
		return errors.Join(err, missing)
	}
	defer files.Close()
	entries, _ := fs.ReadDir(files, ".")
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && !recorded[entry.Name()] && time.Since(info.ModTime()) > day {
			err = errors.Join(err, s.removeDump(ctx, appID, entry.Name()))
		}
	}
	return err
}

func (s *Service) removeSnapshot(ctx context.Context, snapshot store.Snapshot) error {
	if err := s.DB.DeleteSnapshot(ctx, snapshot.ID); err != nil {
		return err
	}
	return s.removeDump(ctx, snapshot.AppID, snapshot.ID)
}

func (s *Service) removeDump(ctx context.Context, appID, file string) error {
	return s.writeDump(ctx, appID, runner.Entry{Path: file, Deleted: true})
}

func (s *Service) writeDump(ctx context.Context, appID string, entry runner.Entry) error {
	return s.Runner.WriteVolume(ctx, appID, snapshotVolume, func(yield func(runner.Entry, error) bool) { yield(entry, nil) })
}

// TakeDailySnapshots copies each live database that has gone a day without one, asleep or not.
func (s *Service) TakeDailySnapshots(ctx context.Context) error {
	// Two servers would each take one, and halve the days that are kept.
	ctx, done, err := s.Locks.Lock(ctx, "daily snapshots")
	if err != nil {
		return err
	}
	defer done()
	due, err := s.DB.DatabasesDueForSnapshot(ctx, store.Now().Add(-day))
	for _, database := range due {
		if _, failure := s.snapshot(ctx, database, api.SnapshotDaily, ""); failure != nil {
			err = errors.Join(err, fmt.Errorf("snapshot %s: %w", database.AppID, failure))
		}
	}
	return err
}

func (s *Service) takeSnapshot(ctx context.Context, call *ops.Call, _ api.AppRef) (api.Snapshot, error) {
	database, err := s.database(ctx, call.App, "")
	if err != nil {
		return api.Snapshot{}, err
	}
	snapshot, err := s.snapshot(ctx, database, api.SnapshotManual, "")
	return describeSnapshot(snapshot), migrate.Explain(api.CodeSnapshotFailed, err)
}

func (s *Service) listSnapshots(ctx context.Context, call *ops.Call, _ api.AppRef) (api.SnapshotList, error) {
	snapshots, err := s.DB.Snapshots(ctx, call.App.ID)
	list := api.SnapshotList{Snapshots: []api.Snapshot{}}
	for _, snapshot := range snapshots {
		list.Snapshots = append(list.Snapshots, describeSnapshot(snapshot))
	}
	return list, err
}

func (s *Service) downloadSnapshot(ctx context.Context, call *ops.Call, in api.SnapshotRef) (api.Download, error) {
	snapshot, err := s.findSnapshot(ctx, call.App, in.SnapshotID)
	if err != nil {
		return api.Download{}, err
	}
	file, _, err := s.openFile(ctx, call.App.ID, snapshotVolume, snapshot.ID)
	return api.Download{ContentType: anyBytes, Body: file}, err
}

func (s *Service) findSnapshot(ctx context.Context, app store.App, id string) (store.Snapshot, error) {
	snapshot, err := s.DB.Snapshot(ctx, app.ID, id)
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.CodeNotFound, "The app %s has no snapshot with that id.", app.Name).Then("`ghosty snapshots list` lists them.")
	}
	return snapshot, err
}

func describeSnapshot(snapshot store.Snapshot) api.Snapshot {
	return api.Snapshot{
		ID: snapshot.ID, Reason: snapshot.Reason, Engine: string(snapshot.Kind), Bytes: snapshot.Bytes,
		DeployID: snapshot.DeployID, CreatedAt: snapshot.CreatedAt.Time(),
	}
}
