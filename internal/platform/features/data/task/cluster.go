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

	"github.com/gofrs/flock"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
)

// What the cluster's folder holds, and who administers it.
const (
	ClusterData     = "data"
	ClusterPassword = "password"
	ClusterAdmin    = "ghosty"
)

// runCluster makes the cluster if it is not there, and runs it on PORT.
func runCluster(ctx context.Context, folder string) error {
	// The lock outlasts a killed server for as long as its cluster does. It stands in for PostgreSQL's own,
	// whose process id means nothing in another sandbox.
	lock := flock.New(filepath.Join(folder, "lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock cluster: %w", err)
	}
	defer lock.Close()
	data := filepath.Join(folder, ClusterData)
	if _, err := os.Stat(data); errors.Is(err, fs.ErrNotExist) {
		if err := makeCluster(ctx, folder); err != nil {
			return err
		}
	}
	os.Remove(filepath.Join(data, "postmaster.pid"))

	server := exec.CommandContext(ctx, "postgres", "-D", data, "-p", os.Getenv("PORT"),
		"-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=", "-c", "max_connections=400",
		// Anything less grave is an app's own business, and quotes its data.
		"-c", "log_min_messages=fatal", "-c", "log_min_error_statement=panic",
	)
	server.Stderr = os.Stderr
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) } // A fast, clean shutdown.
	if err := server.Run(); ctx.Err() == nil {
		return fmt.Errorf("postgres ended: %v", err)
	}
	return nil
}

func makeCluster(ctx context.Context, folder string) error {
	unfinished := filepath.Join(folder, ClusterData+".new")
	if err := os.RemoveAll(unfinished); err != nil {
		return err
	}
	locale := "C"
	if runtime.GOOS == "linux" {
		locale = "C.UTF-8" // It knows the capitals of every alphabet, and no system update changes its order.
	}
	output, err := exec.CommandContext(ctx, "initdb", "--pgdata", unfinished, "--encoding=UTF8", "--locale", locale,
		"--username", ClusterAdmin, "--auth=scram-sha-256", "--pwfile", filepath.Join(folder, ClusterPassword)).CombinedOutput()
	if err != nil {
		return fmt.Errorf("run initdb: %w: %s", err, output)
	}
	if err := os.Rename(unfinished, filepath.Join(folder, ClusterData)); err != nil {
		return err
	}
	return durable.SyncDir(folder)
}
