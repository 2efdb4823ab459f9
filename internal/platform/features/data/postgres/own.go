package postgres

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/terminal"
)

// Owner is who the runner knows the platform's own cluster as. Running it like an app gives it a user that is not root,
// a network that only the platform can dial into, and an end when the server dies.
const Owner = "ghosty-postgres"

const (
	volume    = "cluster"
	memoryMB  = 4096
	stopGrace = 30 * time.Second
	// startTime allows for recovery after a crash.
	startTime = 5 * time.Minute
)

// ownCluster is one run of the platform's own cluster.
type ownCluster struct {
	process  runner.Process
	programs runner.Tool
	config   *pgconn.Config
}

func (o *ownCluster) ended() bool {
	select {
	case <-o.process.Done():
		return true
	default:
		return false
	}
}

// start returns once the cluster accepts connections.
func (c *Cluster) start() (*ownCluster, error) {
	ctx, cancel := context.WithTimeout(c.ctx, startTime)
	defer cancel()
	major, err := c.readFile(ctx, path.Join(task.ClusterData, "PG_VERSION"))
	if err != nil {
		return nil, err
	}
	own := &ownCluster{}
	if own.programs, err = c.findPrograms("initdb", major); err != nil {
		return nil, err
	}
	if c.options.AsRoot {
		return nil, api.Errorf(api.CodeNoDatabase, "The app asks for PostgreSQL, which refuses to run here: the platform runs as root with no sandbox.").
			Then(`Set "database" to "sqlite". Or start the platform as an ordinary user, or name a cluster with --app-postgres-url.`)
	}
	// Every setting is spelt out, so that none comes from the server's PG variables.
	if own.config, err = pgconn.ParseConfig("host=127.0.0.1 dbname=postgres sslmode=disable user=" + task.ClusterAdmin); err != nil {
		return nil, err
	}
	if own.config.Password, err = c.adminPassword(ctx); err != nil {
		return nil, err
	}
	own.config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return own.process.Dial(ctx, own.process.Port())
	}

	request, _ := json.Marshal(task.Request{Action: task.Cluster})
	log := terminal.Lines(func(line string) {
		if !isRoutine(line) {
			slog.Warn("postgres", "said", line)
		}
	})
	own.process, err = c.options.Runner.Start(ctx, runner.Spec{
		Owner: Owner, Task: []string{task.Command}, Tools: []runner.Tool{own.programs}, Limits: runner.Limits{MemoryMB: memoryMB},
		Volumes: []runner.Volume{{Name: volume, Env: func(path string) []string { return []string{task.FolderVariable + "=" + path} }}},
		Stdin:   bytes.NewReader(request), Stderr: log,
	})
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	if err := own.await(ctx); err != nil {
		own.process.Stop(stopGrace)
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	slog.Info("postgres started", "programs", own.programs.Bin)
	return own, nil
}

// isRoutine reports a line of the cluster's log that only answers await, or notes that a client went away.
func isRoutine(line string) bool {
	routine := []string{"the database system is", "Consistent recovery state", "connection to client lost"}
	return slices.ContainsFunc(routine, func(text string) bool { return strings.Contains(line, text) })
}

func (o *ownCluster) await(ctx context.Context) error {
	for {
		conn, err := pgconn.ConnectConfig(ctx, o.config)
		if err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-o.process.Done():
			return fmt.Errorf("it ended with status %d", o.process.Exit().Code)
		case <-ctx.Done():
			return err
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// adminPassword is kept beside the cluster. It matters where the runner gives the cluster no network of its own.
func (c *Cluster) adminPassword(ctx context.Context) (string, error) {
	password, err := c.readFile(ctx, task.ClusterPassword)
	if password != "" || err != nil {
		return password, err
	}
	password = rand.Text()
	return password, c.options.Runner.WriteVolume(ctx, Owner, volume, func(yield func(runner.Entry, error) bool) {
		yield(runner.Entry{Path: task.ClusterPassword, Mode: 0o644, Content: strings.NewReader(password)}, nil)
	})
}

// readFile returns the line in one of the cluster's files, or "" if there is no such file yet.
func (c *Cluster) readFile(ctx context.Context, name string) (string, error) {
	var text []byte
	files, err := c.options.Runner.OpenVolume(ctx, Owner, volume)
	if err == nil {
		defer files.Close()
		text, err = fs.ReadFile(files, name)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("read cluster: %w", err)
	}
	return strings.TrimSpace(string(text)), nil
}
