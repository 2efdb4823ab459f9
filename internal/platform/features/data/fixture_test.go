package data

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/features/secrets"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/process"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// TestMain lets the test program stand in for the platform's own as a task.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != task.Command {
		storetest.Main(m)
	} else if err := task.Run(context.Background(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// fixture is the service on a real store and runner, with one app whose SQLite database has a table of notes.
type fixture struct {
	*Service
	t    *testing.T
	call *ops.Call
	live store.DataPlace
	// volumes is the folder that holds the app's.
	volumes string
	applied []migrate.File
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	db, dir, key := storetest.SQLite(t), t.TempDir(), vault.New([vault.KeySize]byte{})
	processes, err := process.New(dir)
	storetest.Check(t, err)
	t.Cleanup(func() { processes.Close() })
	workspace := storetest.Workspace(t, db, "demo")
	app := storetest.App(t, db, workspace, "notes", storetest.Member(t, db, workspace, "owner@example.com", store.RoleOwner))
	f := &fixture{t: t, call: &ops.Call{App: app}, live: placeOf(app.ID, ""), volumes: filepath.Join(dir, "owners", app.ID, "volumes")}
	f.Service = New(Options{
		DB: db, Vault: key, Runner: processes, Locks: new(locks.Set), Disk: diskspace.Guard(dir), Secrets: secrets.NewStore(db, key),
		Sites: routing.New(routing.Options{Table: routing.NewTable(), DB: db, Runner: processes}),
	})
	f.dataset(store.KindSQLite)
	f.exec("CREATE TABLE notes (body TEXT); INSERT INTO notes VALUES ('first')")
	return f
}

// dataset returns the live dataset of a kind, which it makes if need be.
func (f *fixture) dataset(kind store.DatasetKind) store.Dataset {
	dataset, err := f.lockAndEnsure(f.t.Context(), f.live, kind)
	storetest.Check(f.t, err)
	return dataset
}

// exec changes the live database, by a migration.
func (f *fixture) exec(sql string) {
	f.t.Helper()
	f.applied = append(f.applied, migrate.File{Path: fmt.Sprintf("%04d.sql", len(f.applied)), SQL: sql})
	_, err := f.run(f.t.Context(), f.dataset(store.KindSQLite), task.Request{Action: task.Apply, Plan: migrate.Plan{Migrations: f.applied}})
	storetest.Check(f.t, err)
}

func (f *fixture) expectNotes(want string) {
	f.t.Helper()
	rows, err := f.query(f.t.Context(), f.call, api.QueryInput{SQL: "SELECT body FROM notes ORDER BY rowid"})
	if got := fmt.Sprint(rows.Rows); err != nil || got != want {
		f.t.Fatalf("the notes are %s (%v), want %s", got, err, want)
	}
}

func (f *fixture) take() string {
	f.t.Helper()
	snapshot, err := f.takeSnapshot(f.t.Context(), f.call, api.AppRef{})
	storetest.Check(f.t, err)
	return snapshot.ID
}

func (f *fixture) restoreTo(id string) (api.Restored, error) {
	var in api.RestoreInput
	in.SnapshotID = id
	return f.restore(f.t.Context(), f.call, in)
}

func (f *fixture) datasets() []store.Dataset {
	datasets, err := f.DB.Datasets(f.t.Context(), f.live.AppID)
	storetest.Check(f.t, err)
	return datasets
}

func (f *fixture) snapshots() []store.Snapshot {
	snapshots, err := f.DB.Snapshots(f.t.Context(), f.live.AppID)
	storetest.Check(f.t, err)
	return snapshots
}

// damage overwrites every file of the volumes that match a pattern.
func (f *fixture) damage(pattern string) {
	files, _ := filepath.Glob(filepath.Join(f.volumes, pattern, "*"))
	for _, file := range files {
		storetest.Check(f.t, os.WriteFile(file, []byte(fmt.Sprintf("%9000s", "damage")), 0o644))
	}
}

func readAll(t *testing.T, download api.Download) string {
	defer download.Body.Close()
	content, err := io.ReadAll(download.Body)
	storetest.Check(t, err)
	return string(content)
}
