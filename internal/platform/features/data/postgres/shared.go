package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// In format 1, all databases were in one cluster. Each is moved out by copying that cluster's files, cleanly shut down,
// without the folders of the other databases. Unlike a dump, that cannot fail on what a database holds, and keeps all of it.
// A database's old folder goes only once its copy has started, and the shared cluster with the last such folder.

// SharedOwner is who the runner knows the shared cluster as.
const SharedOwner = "ghosty-postgres"

func sharedVolume() Account { return Account{AppID: SharedOwner, Volume: "cluster"} }

// sharedCluster is held while the shared cluster's files are read or changed.
type sharedCluster struct {
	sync.Mutex
	// folders has the folder of each database inside the cluster's data, by name. It is nil until they have been listed.
	folders map[string]string
}

// LeaveShared moves an account's database into a cluster of its own, if it is still in the shared one.
func (c *Cluster) LeaveShared(ctx context.Context, account Account) error {
	c.shared.Lock()
	folder, err := c.sharedFolder(ctx, account)
	c.shared.Unlock()
	if folder == "" || err != nil {
		return err
	}
	defer c.hold(account)()
	conn, err := c.connect(ctx, account, nil)
	if err != nil {
		return err
	}
	conn.Close(ctx)
	return c.dropShared(ctx, account)
}

// sharedFolder returns the folder of an account's database in the shared cluster, or "" if it has none there.
func (c *Cluster) sharedFolder(ctx context.Context, account Account) (string, error) {
	if c.operator != nil {
		return "", nil
	}
	if major, err := c.readLine(ctx, sharedVolume(), task.ClusterData+"/PG_VERSION"); major == "" || err != nil {
		return "", err
	}
	if c.shared.folders == nil {
		if err := c.listShared(ctx); err != nil {
			return "", fmt.Errorf("list the shared cluster's databases: %w", err)
		}
	}
	folder := c.shared.folders[account.Name]
	if folder == "" || !c.sharedHas(ctx, folder) {
		return "", nil
	}
	return folder, nil
}

// sharedHas is true unless a folder is known to be gone.
func (c *Cluster) sharedHas(ctx context.Context, folder string) bool {
	files, err := c.options.Runner.OpenVolume(ctx, SharedOwner, sharedVolume().Volume)
	if err == nil {
		defer files.Close()
		_, err = fs.Stat(files, path.Join(task.ClusterData, folder))
	}
	return !errors.Is(err, fs.ErrNotExist)
}

// listShared runs the shared cluster for a moment, which also has it recover from a crash and shut down cleanly.
func (c *Cluster) listShared(ctx context.Context) error {
	running, err := c.start(sharedVolume())
	if err != nil {
		return err
	}
	var found []string
	conn, err := pgconn.ConnectConfig(ctx, running.config)
	if err == nil {
		found, err = selectAll(ctx, conn, "CHECKPOINT; SELECT datname, 'base/' || oid FROM pg_database WHERE datname NOT IN ('template0', 'template1')")
		conn.Close(ctx)
	}
	running.stop()
	if err != nil {
		return err
	}
	if control, err := c.readControl(ctx, sharedVolume()); err != nil || !control.shutDown {
		return errors.Join(errors.New("it did not shut down cleanly"), err)
	}
	c.shared.folders = map[string]string{}
	for pair := range slices.Chunk(found, 2) {
		c.shared.folders[pair[0]] = pair[1]
	}
	return nil
}

// moveShared fills an account's volume from the shared cluster, if its database is there. The caller holds the volume's lock.
func (c *Cluster) moveShared(ctx context.Context, account Account) (moved bool, err error) {
	c.shared.Lock()
	defer c.shared.Unlock()
	own, err := c.sharedFolder(ctx, account)
	if own == "" || err != nil {
		return false, err
	}
	if err := c.copyShared(ctx, account, own); err != nil {
		c.options.Runner.RemoveVolume(context.WithoutCancel(ctx), account.AppID, account.Volume)
		return false, fmt.Errorf("move the database into a cluster of its own: %w", err)
	}
	slog.Info("moved a PostgreSQL database into a cluster of its own", "app", account.AppID, "volume", account.Volume)
	return true, nil
}

func (c *Cluster) copyShared(ctx context.Context, account Account, own string) error {
	if c.options.Disk != "" {
		var unlimit func()
		ctx, unlimit = c.options.Disk.Limit(ctx)
		defer unlimit()
	}
	password, err := c.readLine(ctx, sharedVolume(), task.ClusterPassword)
	if err != nil {
		return err
	}
	files, err := c.options.Runner.OpenVolume(ctx, SharedOwner, sharedVolume().Volume)
	if err != nil {
		return err
	}
	defer files.Close()
	others := map[string]bool{}
	for _, folder := range c.shared.folders {
		others[folder] = folder != own
	}
	// After a clean shutdown no WAL is needed, and it holds the neighbours' rows.
	wanted := dataFiles(files, func(path string, isDir bool) bool {
		return others[path] || !isDir && strings.HasPrefix(path, "pg_wal/")
	})
	if err := c.write(ctx, account, runner.Entry{Path: task.ClusterData, Deleted: true}, textFile(task.ClusterWithoutWAL, "")); err != nil {
		return err
	}
	if err := c.fill(ctx, account, wanted); err != nil {
		return err
	}
	return c.write(ctx, account, textFile(task.ClusterPassword, password))
}

// dropShared removes an account's folder from the shared cluster, and the cluster if that was the last of any account.
func (c *Cluster) dropShared(ctx context.Context, account Account) error {
	c.shared.Lock()
	defer c.shared.Unlock()
	own, err := c.sharedFolder(ctx, account)
	if own == "" || err != nil {
		return err
	}
	for name, folder := range c.shared.folders {
		if strings.HasPrefix(name, namePrefix) && folder != own && c.sharedHas(ctx, folder) {
			return c.write(ctx, sharedVolume(), runner.Entry{Path: path.Join(task.ClusterData, own), Deleted: true})
		}
	}
	return c.options.Runner.RemoveOwner(ctx, SharedOwner)
}
