//go:build linux

package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

// TestMain lets the test program stand in for the platform's own as a task.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != task.Command {
		storetest.Main(m)
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if err := task.Run(ctx, os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// fixture runs real clusters in real sandboxes, for one app.
type fixture struct {
	testing.TB
	*Cluster
	volumes string
}

func newFixture(t testing.TB, operatorURL string) *fixture {
	dir := runnertest.Dir(t)
	sandboxes, err := sandbox.New(sandbox.Options{Dir: dir})
	storetest.Check(t, err)
	t.Cleanup(func() { sandboxes.Close() })
	cluster, err := New(Options{Runner: sandboxes, URL: operatorURL})
	storetest.Check(t, err)
	t.Cleanup(cluster.Close)
	return &fixture{t, cluster, filepath.Join(dir, "owners", "app", "volumes")}
}

func (f *fixture) create() Account {
	id := strings.ToLower(rand.Text())
	account := Account{Name: namePrefix + id, Password: rand.Text(), AppID: "app", Volume: "postgres-" + id}
	storetest.Check(f, f.Create(f.Context(), account))
	return account
}

// listen returns the DATABASE_URL of one process, and what ends that process.
func (f *fixture) listen(account Account) (url string, end func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	storetest.Check(f, err)
	go f.Accept(listener, account)
	f.Cleanup(func() { listener.Close() })
	return "postgresql://app@" + listener.Addr().String() + "/app?sslmode=disable", func() { listener.Close() }
}

func (f *fixture) dial(url string) *pgconn.PgConn {
	f.Helper()
	conn, err := pgconn.Connect(f.Context(), url)
	storetest.Check(f, err)
	f.Cleanup(func() { conn.Conn().Close() })
	return conn
}

// sql runs statements in a process of their own, and returns the values that they give.
func (f *fixture) sql(account Account, statements string) string {
	f.Helper()
	url, end := f.listen(account)
	defer end()
	conn := f.dial(url)
	defer conn.Close(f.Context())
	values, err := selectAll(f.Context(), conn, statements)
	storetest.Check(f, err)
	return strings.Join(values, " ")
}

func (f *fixture) expect(account Account, statements, want string) {
	f.Helper()
	if got := f.sql(account, statements); got != want {
		f.Fatalf("%s: got %q, want %q", statements, got, want)
	}
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("waited in vain for %s", what)
		}
	}
}

func (f *fixture) size(volume string) (total int64) {
	filepath.WalkDir(filepath.Join(f.volumes, volume), func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	return total
}

func (f *fixture) capture(account Account, last string) (ref string, bytes int64) {
	f.Helper()
	ref, bytes, err := f.Capture(f.Context(), account, last, true)
	storetest.Check(f, err)
	return ref, bytes
}

func (f *fixture) recovered(ref string) Account {
	f.Helper()
	account := f.create()
	storetest.Check(f, f.Recover(f.Context(), account, ref))
	return account
}
