package task

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
)

// What a cluster's folder holds, and who administers it.
const (
	ClusterData     = "data"
	ClusterPassword = "password"
	// ClusterNew asks for an empty cluster. Without it, data that is missing is an error.
	ClusterNew = "new"
	// ClusterWithoutWAL marks data that was copied after a clean shutdown, without its WAL.
	ClusterWithoutWAL = "without-wal"
	ClusterAdmin      = "ghosty"
)

const (
	// WALSegmentMB is the size of every cluster's WAL files. Stored history relies on it.
	WALSegmentMB = 2
	// TempFileLimitSince is the first major version in which a migration can be allowed to lift temp_file_limit.
	TempFileLimitSince = 15
)

// ClusterLimits bound a cluster.
type ClusterLimits struct {
	MemoryMB, Connections int
	// ScratchMB bounds a session's temporary files, and the WAL that waits to be copied into history.
	ScratchMB int
}

func (l ClusterLimits) settings(major int) []string {
	settings := []string{
		"listen_addresses=127.0.0.1", "unix_socket_directories=", fmt.Sprint("max_connections=", l.Connections),
		fmt.Sprintf("shared_buffers=%dMB", l.MemoryMB/8), "jit=off", "max_wal_senders=0", "max_logical_replication_workers=0",
		"min_wal_size=32MB", fmt.Sprintf("max_wal_size=%dMB", max(32, l.ScratchMB/2)),
		fmt.Sprintf("max_slot_wal_keep_size=%dMB", l.ScratchMB),
		// The first change to a page after a checkpoint logs all of the page, and history keeps that.
		"checkpoint_timeout=15min",
		// The server reports a crash, and starts the cluster again.
		"restart_after_crash=off",
		// Anything less grave is an app's own business, and quotes its data.
		"log_min_messages=fatal", "log_min_error_statement=panic",
	}
	if major >= TempFileLimitSince {
		settings = append(settings, fmt.Sprintf("temp_file_limit=%dMB", l.ScratchMB))
	}
	return settings
}

// runCluster runs the cluster in a folder on PORT.
func runCluster(ctx context.Context, folder string, limits ClusterLimits) error {
	// The lock outlasts a killed server for as long as its cluster does. It stands in for PostgreSQL's own,
	// whose process id means nothing in another sandbox.
	lock := flock.New(filepath.Join(folder, "lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock cluster: %w", err)
	}
	defer lock.Close()
	data := filepath.Join(folder, ClusterData)
	if err := ifMarked(folder, ClusterNew, func() error { return makeCluster(ctx, folder) }); err != nil {
		return err
	}
	version, err := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	if err != nil {
		return err
	}
	os.Remove(filepath.Join(data, "postmaster.pid"))
	os.Chmod(data, 0o700) // A copy has the mode of any other folder, which PostgreSQL refuses.
	err = ifMarked(folder, ClusterWithoutWAL, func() error {
		return runProgram(ctx, "pg_resetwal", fmt.Sprint("--wal-segsize=", WALSegmentMB), "--pgdata", data)
	})
	if err != nil {
		return err
	}

	command := []string{"postgres", "-D", data, "-p", os.Getenv("PORT")}
	major, _ := strconv.Atoi(strings.TrimSpace(string(version)))
	for _, setting := range limits.settings(major) {
		command = append(command, "-c", setting)
	}
	if runtime.GOOS == "linux" {
		// One query that wants too much then fails with "out of memory", where the sandbox's limit would end them all.
		command = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -d %d; exec "$@"`, limits.MemoryMB<<10*3/4), "sh"}, command...)
	}
	server := exec.CommandContext(ctx, command[0], command[1:]...)
	server.Stderr = os.Stderr
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) } // A fast, clean shutdown.
	if err := server.Run(); ctx.Err() == nil {
		return fmt.Errorf("postgres ended: %v", err)
	}
	return nil
}

// ifMarked does a step that a file in the folder asks for, and then removes the file. The step must be safe to repeat.
func ifMarked(folder, mark string, step func() error) error {
	if _, err := os.Stat(filepath.Join(folder, mark)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := step(); err != nil {
		return err
	}
	return errors.Join(os.Remove(filepath.Join(folder, mark)), durable.SyncDir(folder))
}

func makeCluster(ctx context.Context, folder string) error {
	data, unfinished := filepath.Join(folder, ClusterData), filepath.Join(folder, ClusterData+".new")
	if _, err := os.Stat(data); err == nil {
		return nil
	}
	if err := os.RemoveAll(unfinished); err != nil {
		return err
	}
	locale := "C"
	if runtime.GOOS == "linux" {
		locale = "C.UTF-8" // It knows the capitals of every alphabet, and no system update changes its order.
	}
	err := runProgram(ctx, "initdb", "--pgdata", unfinished, "--encoding=UTF8", "--locale", locale, fmt.Sprint("--wal-segsize=", WALSegmentMB),
		"--username", ClusterAdmin, "--auth=scram-sha-256", "--pwfile", filepath.Join(folder, ClusterPassword), "--no-sync")
	if err != nil {
		return err
	}
	if err := durable.SyncTree(unfinished); err != nil {
		return err
	}
	if err := os.Rename(unfinished, data); err != nil {
		return err
	}
	return durable.SyncDir(folder)
}

func runProgram(ctx context.Context, program string, args ...string) error {
	if output, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("run %s: %w: %s", program, err, output)
	}
	return nil
}
