package postgres

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/terminal"
)

const (
	stopGrace = 30 * time.Second
	// startTime allows for recovery after a crash, or to a point in history.
	startTime = 30 * time.Minute
)

// instance is one run of a cluster of the platform's own. Running it like an app gives it a user that is not root,
// a network that only the platform can dial into, and an end when the server dies.
type instance struct {
	process  runner.Process
	config   *pgconn.Config
	stopping atomic.Bool
}

func (i *instance) stop() {
	i.stopping.Store(true)
	i.process.Stop(stopGrace)
}

func (i *instance) ended() bool {
	select {
	case <-i.process.Done():
		return true
	default:
		return false
	}
}

// start runs the cluster on an account's volume, and returns once it accepts connections.
func (c *Cluster) start(account Account) (*instance, error) {
	ctx, cancel := context.WithTimeout(c.ctx, startTime)
	defer cancel()
	major, err := c.readLine(ctx, account, task.ClusterData+"/PG_VERSION")
	if err != nil {
		return nil, err
	}
	programs, err := c.programs(major)
	if err != nil {
		return nil, err
	}
	i := &instance{}
	// Every setting is spelt out, so that none comes from the server's PG variables.
	if i.config, err = pgconn.ParseConfig("host=127.0.0.1 dbname=template1 sslmode=disable user=" + task.ClusterAdmin); err != nil {
		return nil, err
	}
	if i.config.Password, err = c.readLine(ctx, account, task.ClusterPassword); err != nil {
		return nil, err
	}
	i.config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) { return i.process.Dial(ctx, i.process.Port()) }

	limits := c.limitsOf(ctx, account)
	request, _ := json.Marshal(task.Request{Action: task.Cluster, Cluster: limits})
	var lastWords atomic.Pointer[string]
	log := terminal.Lines(func(line string) {
		if !isRoutine(line) {
			slog.Warn("postgres", "app", account.AppID, "said", line)
		}
		if _, cause, panics := strings.Cut(line, "PANIC:  "); panics {
			lastWords.Store(&cause)
		}
	})
	i.process, err = c.options.Runner.Start(ctx, runner.Spec{
		Owner: account.AppID, Task: []string{task.Command}, Tools: []runner.Tool{programs}, Limits: runner.Limits{MemoryMB: limits.MemoryMB},
		Volumes: []runner.Volume{{Name: account.Volume, Env: func(path string) []string { return []string{task.FolderVariable + "=" + path} }}},
		Stdin:   bytes.NewReader(request), Stderr: log,
	})
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	go func() {
		if exit := i.process.Exit(); !i.stopping.Load() && c.ctx.Err() == nil {
			c.reportCrash(account, exit, limits.MemoryMB, lastWords.Load())
		}
	}()
	if err := i.await(ctx, account); err != nil {
		if !i.ended() {
			i.stop()
		}
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	return i, nil
}

// isRoutine reports a line of the cluster's log that only answers await, or notes that a client went away.
func isRoutine(line string) bool {
	routine := []string{"the database system is", "Consistent recovery state", "connection to client lost", "due to administrator command"}
	return slices.ContainsFunc(routine, func(text string) bool { return strings.Contains(line, text) })
}

func (c *Cluster) reportCrash(account Account, exit runner.Exit, memoryMB int, lastWords *string) {
	cause, next := "crashed", "If it happens again, ask the server's administrator to look at the server's log."
	if exit.OutOfMemory {
		cause = fmt.Sprintf("ran out of its %d MB of memory", memoryMB)
		next = `Have queries build smaller results, and run fewer large ones at once. A "memoryMB" above that raises its limit too.`
	} else if lastWords != nil {
		cause = "crashed: " + *lastWords
	}
	slog.Error("an app's PostgreSQL "+cause, "app", account.AppID, "volume", account.Volume, "status", exit.Code)
	c.note(account, "The app's PostgreSQL "+cause+". Its connections were closed, and it starts again with every committed row. "+next)
}

// note adds a line to the log of an account's app, if it has one.
func (c *Cluster) note(account Account, text string) {
	if c.options.Logs != nil && account.Log.Name != "" {
		c.options.Logs.Note(account.Log, text)
	}
}

// await waits until the cluster accepts connections, and then has it adopt the account.
func (i *instance) await(ctx context.Context, account Account) error {
	for wait := 5 * time.Millisecond; ; wait = min(wait+time.Millisecond, 100*time.Millisecond) {
		conn, err := pgconn.ConnectConfig(ctx, i.config)
		if err == nil {
			defer conn.Close(ctx)
			return adopt(ctx, conn, account)
		}
		select {
		case <-i.process.Done():
			return fmt.Errorf("it ended with status %d", i.process.Exit().Code)
		case <-ctx.Done():
			return err
		case <-time.After(wait):
		}
	}
}
