package diskspace

import (
	"context"
	"errors"
	"io/fs"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// dataKey is the same for processes that write to the same data, such as two versions of a live app. A preview has another.
type dataKey struct {
	owner string
	// names is empty for a process that keeps nothing on the disk.
	names string
}

func keyOf(spec runner.Spec) dataKey {
	key := dataKey{owner: spec.Owner}
	for _, volume := range spec.Volumes {
		key.names += volume.Name + " "
	}
	for _, service := range spec.Services {
		if service.Data != nil {
			key.names += service.Data.Name + " "
		}
	}
	return key
}

// sizeOf returns how many bytes of the disk a process's data takes.
func sizeOf(ctx context.Context, volumes runner.Volumes, spec runner.Spec) (total int64, err error) {
	for _, volume := range spec.Volumes {
		size, err := sizeOfVolume(ctx, volumes, spec.Owner, volume.Name)
		if err != nil {
			return 0, err
		}
		total += size
	}
	for _, service := range spec.Services {
		if service.Data == nil {
			continue
		}
		size, err := service.Data.Size(ctx)
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

func sizeOfVolume(ctx context.Context, volumes runner.Volumes, owner, name string) (total int64, err error) {
	files, err := volumes.OpenVolume(ctx, owner, name)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer files.Close()
	err = fs.WalkDir(files, ".", func(_ string, entry fs.DirEntry, unreadable error) error {
		if unreadable == nil { // Files come and go meanwhile.
			if info, gone := entry.Info(); gone == nil {
				total += allocated(info)
			}
		}
		return ctx.Err()
	})
	return total, err
}
