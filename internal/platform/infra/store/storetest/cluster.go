package storetest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// cluster is the one PostgreSQL server of a test binary, started on first use. It listens on a socket in dir.
var cluster struct {
	once sync.Once
	dir  string
	err  error
}

// Main runs a package's tests, then removes the cluster if they started one.
func Main(m *testing.M) {
	m.Run()
	if cluster.dir != "" {
		postgresTool("pg_ctl", "stop", "--mode=immediate")
		os.RemoveAll(cluster.dir)
	}
}

// PostgresURL makes an empty database and returns its URL, for a superuser.
func PostgresURL(t testing.TB) string {
	t.Helper()
	cluster.once.Do(func() { cluster.err = startCluster() })
	Check(t, cluster.err)

	admin, err := pgx.Connect(t.Context(), databaseURL("postgres"))
	Check(t, err)
	defer admin.Close(context.Background())
	name := store.NewID("test")
	_, err = admin.Exec(t.Context(), "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	Check(t, err)
	return databaseURL(name)
}

func databaseURL(name string) string {
	return "postgres://postgres@/" + name + "?host=" + url.QueryEscape(cluster.dir)
}

func startCluster() (err error) {
	if cluster.dir, err = os.MkdirTemp("", "ghosty-pg"); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := exec.Command("chown", "nobody", cluster.dir).Run(); err != nil {
			return fmt.Errorf("hand the cluster to nobody: %w", err)
		}
	}
	if err := postgresTool("initdb", "--username=postgres", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C"); err != nil {
		return err
	}
	return postgresTool("pg_ctl", "start", "--wait", "--log="+filepath.Join(cluster.dir, "log"),
		"--options=-c listen_addresses= -c fsync=off -c max_connections=300 -k "+cluster.dir)
}

// postgresTool runs one of the server's programs, which Debian keeps off PATH and which refuse to run as root.
func postgresTool(name string, args ...string) error {
	programs, err := exec.Command("pg_config", "--bindir").Output()
	if err != nil {
		return fmt.Errorf("find PostgreSQL (install the postgresql package): %w", err)
	}
	command := append([]string{filepath.Join(strings.TrimSpace(string(programs)), name), "--pgdata=" + filepath.Join(cluster.dir, "data")}, args...)
	if os.Geteuid() == 0 {
		command = append([]string{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"}, command...)
	}
	tool := exec.Command(command[0], command[1:]...)
	tool.Dir = cluster.dir
	if output, err := tool.CombinedOutput(); err != nil {
		return fmt.Errorf("run %s: %w\n%s", name, err, output)
	}
	return nil
}
