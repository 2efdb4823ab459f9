package postgres

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

const (
	// slot keeps a cluster from recycling WAL that is not in its history yet. PostgreSQL gives it up before it takes
	// too much of the disk, and history then starts a new chain.
	slot = "history"
	// A chain ends once its WAL outweighs the database, so bases never cost more than the changes do, nor recovery
	// much more than a copy. leastChain spares a small database frequent bases.
	leastChain = 64 << 20
	// oldestBase ends the chain of a database that changes little, since a chain can only be pruned whole.
	oldestBase = 30 * 24 * time.Hour
)

var errSlotLost = errors.New("the database wrote more than can wait to be copied into its history")

// Capture makes a point in a database's history that holds every committed write, and returns its reference and the
// bytes that it added. Last is the reference of the app's latest point, if any; it is returned if nothing has changed.
// Unless mayRenew is set, it takes a base backup only if it must. One app's captures and prunings must not overlap.
func (c *Cluster) Capture(ctx context.Context, account Account, last string, mayRenew bool) (ref string, bytes int64, err error) {
	h, err := c.readChain(ctx, account.AppID, last)
	if err != nil {
		return "", 0, fmt.Errorf("list history: %w", err)
	}
	control, err := c.readControl(ctx, account)
	if err != nil {
		return "", 0, err
	}
	if !strings.HasPrefix(h.folder, chainPrefix(account, control)) {
		h = chain{}
	}
	if settled := h.last().settled; settled != 0 && control.shutDown && control.nextTransaction == settled+1 {
		return h.ref(h.last()), 0, nil
	}
	err = c.asAdmin(ctx, account, func(conn *pgconn.PgConn) error {
		capture := &capture{Cluster: c, account: account, conn: conn, chain: h}
		err := capture.run(ctx, mayRenew)
		ref, bytes = capture.ref(capture.last()), capture.bytes
		return err
	})
	if err != nil {
		return "", 0, fmt.Errorf("copy WAL into history: %w", err)
	}
	return ref, bytes, nil
}

// capture is one call of Capture on a running cluster.
type capture struct {
	*Cluster
	chain
	account Account
	conn    *pgconn.PgConn
	bytes   int64
}

func (c *capture) run(ctx context.Context, mayRenew bool) error {
	now, err := c.numbers(ctx, fmt.Sprintf("SELECT txid_snapshot_xmax(txid_current_snapshot()), pg_current_wal_flush_lsn() - '0/0', pg_database_size(%s)", literal(c.account.Name)))
	if err != nil {
		return err
	}
	unended, flushed, size := now[0], now[1], now[2]
	if settled := c.last().settled; settled != 0 && unended == settled+1 {
		return nil
	}
	// A database that its app has made impossible to open must still be recorded.
	if err := c.logEveryTable(ctx, c.account); err != nil {
		slog.Warn("look for unlogged tables", "app", c.account.AppID, "error", err)
	}
	if len(c.points) > 0 && c.last().lsn <= flushed && (!mayRenew || flushed-c.first < max(size, leastChain) && !c.baseIsOld(ctx)) {
		if err := c.addPoint(ctx); !errors.Is(err, errSlotLost) {
			return err
		}
	}
	c.chain = chain{}
	if err = c.startChain(ctx); err == nil {
		err = c.addPoint(ctx)
	}
	if err != nil && c.folder != "" {
		c.write(context.WithoutCancel(ctx), historyOf(c.account.AppID), runner.Entry{Path: c.folder, Deleted: true})
	}
	return err
}

func (c *capture) baseIsOld(ctx context.Context) bool {
	files, err := c.options.Runner.OpenVolume(ctx, c.account.AppID, HistoryVolume)
	if err != nil {
		return true
	}
	defer files.Close()
	base, err := fs.Stat(files, path.Join(c.folder, baseFile))
	return err != nil || time.Since(base.ModTime()) > oldestBase
}

// addPoint copies the WAL that the chain lacks.
func (c *capture) addPoint(ctx context.Context) error {
	// Committing a message flushes all WAL before it, also that of transactions which did not wait for the disk.
	marked, err := c.numbers(ctx, `BEGIN; SELECT txid_current() FROM pg_logical_emit_message(true, 'ghosty', '');
		SELECT txid_snapshot_xmin(txid_current_snapshot()); COMMIT; SELECT pg_current_wal_flush_lsn() - '0/0'`)
	if err != nil {
		return err
	}
	from, next := c.last().lsn, point{lsn: marked[2]}
	if own, oldestOpen := marked[0], marked[1]; oldestOpen >= own {
		next.settled = own
	}
	if err := c.checkSlot(ctx, from); err != nil {
		return err
	}
	size, err := c.writeHistory(ctx, c.account.AppID, c.ref(next), func(w io.Writer) error {
		copied := c.copyWAL(ctx, w, from, next.lsn)
		return cmp.Or(c.checkSlot(ctx, from), copied) // Had the slot been lost meanwhile, what was read might be recycled.
	})
	if err != nil {
		return err
	}
	c.points, c.bytes = append(c.points, next), c.bytes+size
	return execute(ctx, c.conn, fmt.Sprintf("SELECT pg_replication_slot_advance('%s', '%X/%X')", slot, next.lsn>>32, uint32(next.lsn)))
}

// checkSlot fails unless the cluster is still keeping the segment that holds an LSN, and all after it.
func (c *capture) checkSlot(ctx context.Context, lsn uint64) error {
	kept, err := c.numbers(ctx, "SELECT restart_lsn - '0/0' FROM pg_replication_slots WHERE slot_name = '"+slot+"' AND restart_lsn IS NOT NULL AND wal_status <> 'lost'")
	if err == nil && (len(kept) == 0 || kept[0]/segmentSize > lsn/segmentSize) {
		return errSlotLost
	}
	return err
}

func (c *capture) copyWAL(ctx context.Context, w io.Writer, from, to uint64) error {
	files, err := c.options.Runner.OpenVolume(ctx, c.account.AppID, c.account.Volume)
	if err != nil {
		return err
	}
	defer files.Close()
	for from < to {
		offset := from % segmentSize
		length := min(to-from, segmentSize-offset)
		segment, err := fs.ReadFile(files, segmentPath(from))
		if err != nil {
			return err
		} else if len(segment) != segmentSize {
			return fmt.Errorf("%s has %d bytes", segmentPath(from), len(segment))
		}
		if _, err := w.Write(segment[offset : offset+length]); err != nil {
			return err
		}
		from += length
	}
	return nil
}

// startChain takes a base backup, while the app goes on writing.
func (c *capture) startChain(ctx context.Context) error {
	start, stop := "pg_backup_start('history', true)", "pg_backup_stop(false)"
	if majorOf(c.conn) < 15 {
		start, stop = "pg_start_backup('history', true, false)", "pg_stop_backup(false, false)"
	}
	err := execute(ctx, c.conn, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots", "SELECT pg_create_physical_replication_slot('"+slot+"', true)")
	if err != nil {
		return err
	}
	started, err := c.numbers(ctx, "SELECT "+start+" - '0/0'")
	if err != nil {
		return err
	}
	control, err := c.readControl(ctx, c.account)
	if err != nil {
		return err
	}
	first := started[0] / segmentSize * segmentSize
	c.chain = chain{folder: fmt.Sprintf("%s%016X", chainPrefix(c.account, control), first), first: first}
	c.bytes, err = c.writeHistory(ctx, c.account.AppID, path.Join(c.folder, baseFile), func(w io.Writer) error {
		archive := tar.NewWriter(w)
		if err := c.copyData(ctx, archive); err != nil {
			return err
		}
		label, err := selectAll(ctx, c.conn, "SELECT labelfile FROM "+stop)
		if err != nil {
			return err
		}
		password, err := c.readLine(ctx, c.account, task.ClusterPassword)
		return errors.Join(err,
			addFile(archive, task.ClusterData+"/backup_label", strings.NewReader(label[0]), int64(len(label[0]))),
			addFile(archive, task.ClusterPassword, strings.NewReader(password), int64(len(password))), archive.Close())
	})
	return err
}

func (c *capture) copyData(ctx context.Context, archive *tar.Writer) error {
	files, err := c.options.Runner.OpenVolume(ctx, c.account.AppID, c.account.Volume)
	if err != nil {
		return err
	}
	defer files.Close()
	for entry, err := range dataFiles(files, isTransient) {
		if err != nil {
			return err
		}
		var info fs.FileInfo
		if file, ok := entry.Content.(fs.File); !ok {
			err = archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: entry.Path})
		} else if info, err = file.Stat(); err == nil {
			err = addFile(archive, entry.Path, file, info.Size())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isTransient reports what PostgreSQL's manual says to leave out of a base backup.
func isTransient(name string, isDir bool) bool {
	switch folder, rest, _ := strings.Cut(name, "/"); folder {
	case "postmaster.pid", "postmaster.opts", "backup_label.old":
		return true
	case "pg_wal":
		return !isDir
	case "pg_replslot", "pg_dynshmem", "pg_notify", "pg_serial", "pg_snapshots", "pg_stat_tmp", "pg_subtrans":
		return rest != ""
	}
	return strings.HasPrefix(path.Base(name), "pgsql_tmp") || strings.HasPrefix(path.Base(name), "pg_internal.init")
}

// addFile pads a file that has shrunk and cuts one that has grown. Replaying the WAL puts either right.
func addFile(archive *tar.Writer, name string, content io.Reader, size int64) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: size}); err != nil {
		return err
	}
	_, err := io.CopyN(archive, io.MultiReader(content, zeros{}), size)
	return err
}

type zeros struct{}

func (zeros) Read(buffer []byte) (int, error) {
	clear(buffer)
	return len(buffer), nil
}

func (c *capture) numbers(ctx context.Context, statements string) (numbers []uint64, err error) {
	values, err := selectAll(ctx, c.conn, statements)
	for _, value := range values {
		number, failure := strconv.ParseUint(value, 10, 64)
		numbers, err = append(numbers, number), errors.Join(err, failure)
	}
	return numbers, err
}
