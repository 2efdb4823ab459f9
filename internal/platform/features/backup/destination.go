package backup

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
)

// Destination is where scheduled backups are kept.
type Destination interface {
	// Put stores a file whole or not at all.
	Put(ctx context.Context, name string, write func(io.Writer) error) error
	List(ctx context.Context) ([]string, error)
	Remove(ctx context.Context, name string) error
}

// Folder is a Destination on a disk.
type Folder string

// Put also removes what a server that was killed had half written of its backups.
func (f Folder) Put(ctx context.Context, name string, write func(io.Writer) error) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	names, _ := f.List(ctx)
	for _, other := range names {
		if strings.HasPrefix(other, "."+name[:strings.LastIndex(name, "-")+1]) {
			f.Remove(ctx, other)
		}
	}
	return durable.Write(filepath.Join(string(f), name), 0o600, write)
}

func (f Folder) List(context.Context) (names []string, err error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, ignoreGone(err)
}

func (f Folder) Remove(_ context.Context, name string) error {
	return os.Remove(filepath.Join(string(f), name))
}
