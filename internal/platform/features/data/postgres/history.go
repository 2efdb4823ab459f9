package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// A database's history is chains of files in its app's HistoryVolume. A chain is a base backup, and then every byte of WAL
// since, cut wherever a point was made. No file changes once it is written, and numbers are 16 hexadecimal digits.
//
//	<volume>.<system>.<first LSN>/base     the cluster's volume, as a tar
//	<volume>.<system>.<first LSN>/<LSN>.<transaction>     the WAL up to that LSN, from where the file before it ends
//
// Each is compressed with zstd. A point's reference is the path of its WAL file. To go back to it is PostgreSQL's ordinary
// crash recovery, from the base and with the WAL ending there. So every cluster stays on timeline 1.

// HistoryVolume holds the history of an app's PostgreSQL databases, and outlives them.
const HistoryVolume = "history-wal"

const (
	baseFile    = "base"
	segmentSize = task.WALSegmentMB << 20
)

// KeepsHistory is false on the operator's cluster, whose WAL is the operator's.
func (c *Cluster) KeepsHistory() bool { return c.operator == nil && !c.options.OperatorOnly }

// point is the end of one file of WAL.
type point struct {
	lsn uint64
	// settled, unless zero, is a transaction such that it and all before it had ended by lsn.
	// Until a later one ends, the database has not changed.
	settled uint64
}

func (p point) name() string { return fmt.Sprintf("%016X.%016X", p.lsn, p.settled) }

// chain is a base backup and its points, oldest first.
type chain struct {
	folder string
	// first is where its WAL starts, which is the start of a segment.
	first  uint64
	points []point
}

func chainPrefix(account Account, cluster control) string {
	return fmt.Sprintf("%s.%016X.", account.Volume, cluster.system)
}

func (h chain) ref(p point) string { return h.folder + "/" + p.name() }

// last is the latest point, or else the chain's start.
func (h chain) last() point {
	if len(h.points) == 0 {
		return point{lsn: h.first}
	}
	return h.points[len(h.points)-1]
}

// readChain lists the chain that a reference is in. It has no points if it is gone.
func (c *Cluster) readChain(ctx context.Context, appID, ref string) (h chain, err error) {
	h.folder = path.Dir(ref)
	if _, err := fmt.Sscanf(path.Ext(h.folder), ".%X", &h.first); err != nil {
		return chain{}, nil
	}
	entries, err := c.listHistory(ctx, appID, h.folder)
	for _, entry := range entries {
		var p point
		if fmt.Sscanf(entry.Name(), "%X.%X", &p.lsn, &p.settled); p.name() == entry.Name() {
			h.points = append(h.points, p)
		}
	}
	return h, err
}

func (c *Cluster) listHistory(ctx context.Context, appID, folder string) (entries []fs.DirEntry, err error) {
	files, err := c.options.Runner.OpenVolume(ctx, appID, HistoryVolume)
	if err == nil {
		defer files.Close()
		entries, err = fs.ReadDir(files, folder)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Prune removes each of an app's chains that none of some references is in.
func (c *Cluster) Prune(ctx context.Context, appID string, keep []string) error {
	folders, err := c.listHistory(ctx, appID, ".")
	for _, folder := range folders {
		if !slices.ContainsFunc(keep, func(ref string) bool { return strings.HasPrefix(ref, folder.Name()+"/") }) {
			err = errors.Join(err, c.write(ctx, historyOf(appID), runner.Entry{Path: folder.Name(), Deleted: true}))
		}
	}
	return err
}

func historyOf(appID string) Account { return Account{AppID: appID, Volume: HistoryVolume} }

// writeHistory adds a file, whole or not at all, and returns its size.
func (c *Cluster) writeHistory(ctx context.Context, appID, name string, fill func(io.Writer) error) (size int64, err error) {
	compressed, pipe := io.Pipe()
	filled := make(chan struct{})
	go func() {
		defer close(filled)
		compressor, err := zstd.NewWriter(pipe, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		if err == nil {
			if err = fill(compressor); err == nil {
				err = compressor.Close()
			}
		}
		pipe.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { pipe.CloseWithError(context.Cause(ctx)) })()
	counted := &countingReader{Reader: compressed}
	err = c.write(ctx, historyOf(appID), runner.Entry{Path: name, Mode: 0o644, Content: counted})
	compressed.Close()
	<-filled
	return counted.count, err
}

type countingReader struct {
	io.Reader
	count int64
}

func (r *countingReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	r.count += int64(n)
	return n, err
}

// segmentPath is the file of a cluster's volume that holds the WAL at an LSN.
func segmentPath(lsn uint64) string {
	return fmt.Sprintf("%s/pg_wal/%08X%08X%08X", task.ClusterData, 1, lsn>>32, uint32(lsn)/segmentSize)
}
