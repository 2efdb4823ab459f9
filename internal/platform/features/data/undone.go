package data

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/problem"
)

// recordUndone notes on a restored dataset, before it goes live, which migrations and columns it lacks of the one it replaces.
func (s *Service) recordUndone(ctx context.Context, before, restored store.Dataset, at store.Time) error {
	now, err := s.outline(ctx, restored)
	if err != nil {
		return err
	}
	// A damaged database shows nothing, and its migrations are then wanted again.
	was, _ := s.outline(ctx, before)
	lost := was.Without(now)
	undone := store.Undone{Checksums: before.Undone.V.Checksums}
	for _, migration := range lost.Migrations {
		undone.Checksums = append(undone.Checksums, migration.Checksum)
	}

	live, err := s.DB.LiveAt(ctx, before.AppID, store.Now())
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("find live deploy: %w", err)
	}
	then, err := s.DB.LiveAt(ctx, before.AppID, at)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("find earlier deploy: %w", err)
	}
	if live.Commit != then.Commit {
		// After two restores in a row, the code still expects what the first took away.
		expected := migrate.Outline{Columns: slices.Concat(before.Undone.V.MissingFor(live), lost.Columns)}
		undone.Columns, undone.Commit, undone.RollbackTo = expected.Without(now).Columns, live.Commit, then.ID
	}
	return s.DB.SetDatasetUndone(ctx, restored.ID, undone)
}

// checkAfterRestore warns if the live code does not fit the data that it now has.
func (s *Service) checkAfterRestore(ctx context.Context, appID string) ([]api.Warning, error) {
	if undone, err := s.DB.MissingForLiveCode(ctx, appID); err != nil {
		return nil, err
	} else if undone != nil {
		behind := undone.Problem()
		return []api.Warning{{Code: api.CodeCodeAheadOfData, Text: behind.Cause, Next: behind.Next}}, nil
	}
	site := s.Sites.Find(appID, "")
	if site == nil || site.State().Status == api.AppNotDeployed || site.Healthy(ctx) {
		return api.JoinWarnings(), nil
	}
	return []api.Warning{{
		Code: api.CodeCodeAheadOfData, Text: "On the restored data, the app fails its health check.",
		Next: "`ghosty diagnose` (the tool diagnose_app) says why. `ghosty rollback` puts back earlier code.",
	}}, nil
}

// refuseReapplying stops a deploy from running a migration that a restore undid, unless it was asked to.
func (p *preparation) refuseReapplying(ctx context.Context, pending []migrate.Applied) error {
	var names []string
	for _, migration := range pending {
		undid := func(dataset store.Dataset) bool {
			return slices.Contains(dataset.Undone.V.Checksums, migration.Checksum)
		}
		if !p.version.Deploy.Reapply && slices.ContainsFunc(p.datasets, undid) {
			names = append(names, p.fileOf(ctx, migration))
		}
	}
	if names == nil {
		return nil
	}
	return &store.Failure{Stage: store.StageMigrate, Reason: store.ReasonWouldReapply, DataUnchanged: true, Problem: problem.Problem{
		Cause: fmt.Sprintf("A restore undid %s, and this deploy would apply that again. The data is as it was.", migrate.List(names)),
		Next: "If it was a mistake, correct or delete it, and deploy again. " +
			"Only if the person wants it applied as it is, run `ghosty redeploy --reapply` (redeploy_app takes reapply).",
	}}
}

// fileOf names a migration's file. Drizzle's journal holds only its hash.
func (p *preparation) fileOf(ctx context.Context, migration migrate.Applied) string {
	name := migration.Name
	source, err := p.openSource(ctx)
	if err != nil {
		return name
	}
	defer source.Close()
	fs.WalkDir(source, ".", func(file string, _ fs.DirEntry, _ error) error {
		if path.Ext(file) != ".sql" {
			return nil
		}
		if content, _ := fs.ReadFile(source, file); fmt.Sprintf("%x", sha256.Sum256(content)) == migration.Name {
			name = file
		}
		return nil
	})
	return name
}
