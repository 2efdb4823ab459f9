package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// largeLayer is the number of files and folders past which syncing the whole file system is quicker than syncing each.
const largeLayer = 64

// syncsAtOnce is small because each takes a thread, which the server then keeps.
const syncsAtOnce = 8

func (s *Store) markerPath(owner, layer string) string {
	return s.ownerPath(holder(owner, layer), s.format.name(), "synced", layer)
}

// SyncLayers implements runner.Layers.
func (s *Store) SyncLayers(ctx context.Context, owner string, layers ...string) error {
	if err := checkNames(owner, layers...); err != nil {
		return err
	}
	if owner != runner.SharedOwner && slices.ContainsFunc(layers, runner.IsShared) {
		shared := slices.DeleteFunc(slices.Clone(layers), func(layer string) bool { return !runner.IsShared(layer) })
		if err := s.SyncLayers(ctx, runner.SharedOwner, shared...); err != nil {
			return err
		}
	}
	unsynced := slices.DeleteFunc(slices.Clone(layers), func(layer string) bool {
		_, err := os.Lstat(s.markerPath(owner, layer))
		return err == nil
	})
	if len(unsynced) > 0 {
		if err := s.syncAndMark(owner, unsynced); err != nil {
			return fmt.Errorf("sync layers: %w", err)
		}
	}
	// Also when all are marked: another call may have made a marker and not yet synced it.
	return ignoreMissing(syncPaths(s.markerPath(owner, "")))
}

func (s *Store) syncAndMark(owner string, layers []string) error {
	folders, err := s.Stack(owner, layers)
	if err != nil {
		return err
	}
	if err := s.syncContents(folders); err != nil {
		return err
	}
	if err := s.syncUpwards(s.layerPath(owner, "")); err != nil {
		return err
	}
	for _, layer := range layers {
		if err := os.WriteFile(s.markerPath(owner, layer), nil, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) syncContents(folders []string) error {
	var paths []string
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() || entry.Type().IsRegular() {
				paths = append(paths, path)
			}
			if len(paths) > largeLayer {
				return fs.SkipAll
			}
			return nil
		})
		if err != nil || len(paths) > largeLayer {
			return syncFileSystem(folders)
		}
	}
	err := syncPaths(paths...)
	if errors.Is(err, fs.ErrPermission) {
		return syncFileSystem(folders)
	}
	return err
}

// syncUpwards makes a folder's entries durable, and the way to it from the store's own folder.
func (s *Store) syncUpwards(dir string) error {
	folders := []string{s.dir}
	for ; dir != s.dir; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	return syncPaths(folders...)
}

// syncPaths syncs all at once, so that they share the file system's journal write and the disk's flush.
func syncPaths(paths ...string) error {
	var syncs errgroup.Group
	syncs.SetLimit(syncsAtOnce)
	for _, path := range paths {
		syncs.Go(func() error { return syncPath(path) })
	}
	return syncs.Wait()
}

func (s *Store) unmark(owner, layer string) error {
	if err := os.Remove(s.markerPath(owner, layer)); err != nil {
		return ignoreMissing(err)
	}
	return syncPaths(s.markerPath(owner, ""))
}

// dropUnsynced deletes the layers that have no marker, and the markers that have no layer.
func (s *Store) dropUnsynced(owner string) error {
	layers, layersErr := listNames(s.layerPath(owner, ""))
	markers, markersErr := listNames(s.markerPath(owner, ""))
	err := errors.Join(layersErr, markersErr)
	if err != nil {
		return err
	}
	for _, layer := range layers {
		if _, marked := slices.BinarySearch(markers, layer); !marked {
			err = errors.Join(err, s.discard(s.layerPath(owner, layer)))
		}
	}
	for _, marker := range markers {
		if _, present := slices.BinarySearch(layers, marker); !present {
			err = errors.Join(err, s.unmark(owner, marker))
		}
	}
	return err
}
