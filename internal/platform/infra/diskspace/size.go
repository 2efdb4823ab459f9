package diskspace

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// BytesPerFile is how much of an allowance buys one file. At that rate ext4 runs out of inodes and of space together.
const BytesPerFile = 16 << 10

// Amount is how much of the disk some data takes. Folders count as files.
type Amount struct{ Bytes, Files int64 }

// Charge is how much of an allowance the amount uses: its bytes, unless its files are very many.
func (a Amount) Charge() int64 { return max(a.Bytes, a.Files*BytesPerFile) }

func (a *Amount) add(info fs.FileInfo) {
	a.Bytes += allocated(info)
	a.Files++
}

// dataKey is the same for processes that write to the same data, such as two versions of a live app. A preview has another.
type dataKey struct {
	owner string
	// volumes holds their names, with spaces between. It is empty for a process that keeps nothing on the disk.
	volumes string
}

func keyOf(spec runner.Spec) dataKey {
	var names []string
	for _, volume := range spec.Volumes {
		names = append(names, volume.Name)
	}
	for _, service := range spec.Services {
		if service.Data != nil && !slices.Contains(names, service.Data.Name) {
			names = append(names, service.Data.Name)
		}
	}
	return dataKey{spec.Owner, strings.Join(names, " ")}
}

func (w *Watcher) walk(ctx context.Context, key dataKey) (total Amount, err error) {
	for _, name := range strings.Fields(key.volumes) {
		files, err := w.OpenVolume(ctx, key.owner, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return total, err
		}
		err = fs.WalkDir(files, ".", func(_ string, entry fs.DirEntry, unreadable error) error {
			if unreadable == nil { // Files come and go meanwhile.
				if info, gone := entry.Info(); gone == nil {
					total.add(info)
				}
			}
			return ctx.Err()
		})
		if err := errors.Join(err, files.Close()); err != nil {
			return total, err
		}
	}
	return total, nil
}
