// Package storetest gives tests real stores: SQLite in a file, and PostgreSQL on a cluster of their own.
package storetest

import (
	"path/filepath"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Each runs a test once on each engine, with an empty store. The package's TestMain must call Main.
func Each(t *testing.T, test func(t *testing.T, db *store.Store)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t, PostgresURL(t))) })
}

// SQLite returns an empty store.
func SQLite(t testing.TB) *store.Store {
	db, err := store.Location{File: filepath.Join(t.TempDir(), "ghosty.db")}.Open(t.Context())
	return closing(t, db, err)
}

// Postgres opens the store at a URL from PostgresURL.
func Postgres(t testing.TB, url string) *store.Store {
	db, err := store.Location{URL: url}.Open(t.Context())
	return closing(t, db, err)
}

func closing(t testing.TB, db *store.Store, err error) *store.Store {
	t.Helper()
	Check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// Check fails the test if a step of its set-up failed.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Workspace adds a workspace.
func Workspace(t testing.TB, db *store.Store, name string) store.Workspace {
	t.Helper()
	workspace := store.NewWorkspace(name)
	Check(t, db.CreateWorkspace(t.Context(), workspace))
	return workspace
}

// Member adds a new person to a workspace.
func Member(t testing.TB, db *store.Store, workspace store.Workspace, email string, role store.Role) store.Person {
	t.Helper()
	person := store.Person{ID: store.NewID("person"), Email: email, CreatedAt: store.Now()}
	Check(t, db.CreatePerson(t.Context(), person))
	Check(t, db.SetMember(t.Context(), workspace.ID, person.ID, role))
	return person
}

// App adds an app.
func App(t testing.TB, db *store.Store, workspace store.Workspace, name string, owner store.Person) store.App {
	t.Helper()
	app := store.NewApp(workspace.ID, name, owner.ID)
	Check(t, db.CreateApp(t.Context(), app))
	return app
}
