package data

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// copyLiveData replaces a preview's database and files with copies of the live app's.
func (p *preparation) copyLiveData(ctx context.Context) error {
	if err := p.Disk.Check(); err != nil {
		return err
	}
	copied := false
	for _, kind := range kindsOf(p.version.Config()) {
		live, err := p.DB.CurrentDataset(ctx, placeOf(p.place.AppID, ""), kind)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return fmt.Errorf("find live data: %w", err)
		}
		p.say("Copying the live app's data (%s).", kind)
		_, err = p.replace(ctx, p.place, kind, func(duplicate store.Dataset) error {
			if kind == store.KindFiles {
				return p.copyFiles(ctx, live, duplicate)
			}
			return p.withDump(ctx, live, func(file string) error { return p.load(ctx, duplicate, file) })
		})
		if err != nil {
			return err
		}
		copied = true
	}
	if !copied {
		p.notes = append(p.notes, "The live app has no data of the kind that this preview uses, so nothing was copied.")
	}
	return p.cleanUp(ctx, p.place)
}

// withDump dumps a database to a file among its app's snapshots, for as long as use takes.
func (s *Service) withDump(ctx context.Context, database store.Dataset, use func(file string) error) error {
	file := store.NewID("dump")
	defer s.removeDump(context.WithoutCancel(ctx), database.AppID, file)
	if _, err := s.run(ctx, database, task.Request{Action: task.Dump, File: file}); err != nil {
		return err
	}
	return use(file)
}

// load fills a new database from a file among its app's snapshots.
func (s *Service) load(ctx context.Context, database store.Dataset, file string) error {
	_, err := s.run(ctx, database, task.Request{Action: task.Load, File: file})
	return err
}

// copyFiles copies links as links, and leaves out what the app removes meanwhile.
func (s *Service) copyFiles(ctx context.Context, from, to store.Dataset) error {
	files, err := s.Runner.OpenVolume(ctx, from.AppID, from.ID)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer files.Close()
	ctx, stopLimiting := s.Disk.Limit(ctx)
	defer stopLimiting()
	return s.Runner.WriteVolume(ctx, to.AppID, to.ID, func(yield func(runner.Entry, error) bool) {
		err := fs.WalkDir(files, ".", func(path string, found fs.DirEntry, err error) error {
			if err == nil && path != "." {
				err = yieldFile(files, path, found.Type(), yield)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		})
		if err != nil {
			yield(runner.Entry{}, err)
		}
	})
}

func yieldFile(files fs.FS, path string, kind fs.FileMode, yield func(runner.Entry, error) bool) error {
	entry := runner.Entry{Path: path, Mode: kind}
	switch kind {
	case fs.ModeDir:
	case fs.ModeSymlink:
		target, err := fs.ReadLink(files, path)
		if err != nil {
			return err
		}
		entry.Content = strings.NewReader(target)
	case 0:
		file, err := files.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		entry = runner.StoredFile(path, info, file)
	default:
		return nil // A socket or a pipe holds nothing.
	}
	if !yield(entry, nil) {
		return fs.SkipAll
	}
	return nil
}
