// Package devdata keeps a builder's own data for an app: the database and files that `ghosty dev` runs on.
// Files and SQLite are in the app's .ghosty folder, and PostgreSQL is on the platform. None of it is the live app's.
package devdata

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/local/folder"
	"github.com/ghosty/ghosty/internal/migrate"
)

// Data is a builder's database for one app.
type Data struct {
	migrate.Database
	Folder folder.Folder
	// OwnTool says that the app migrates with a command, and not from the migrations folder.
	OwnTool bool
}

// stateFolder makes a folder in .ghosty/dev.
func stateFolder(app folder.Folder, name string) (string, error) {
	state, err := app.StateDir()
	if err != nil {
		return "", fmt.Errorf("make dev data: %w", err)
	}
	dir := filepath.Join(state, "dev", name)
	return dir, os.MkdirAll(dir, 0o700)
}

// Files returns the folder that stands in for file storage.
func Files(app folder.Folder) (string, error) { return stateFolder(app, "files") }

// SQLite locates the app's dev database. With reset, what it held is dropped.
func SQLite(app folder.Folder, reset bool) (migrate.Database, error) {
	dir, err := stateFolder(app, "database")
	if err == nil && reset {
		err = errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700))
	}
	return migrate.Database{Engine: appconfig.SQLite, Source: filepath.Join(dir, "app.db")}, err
}

// Update applies the folder's migrations and its seed, as far as the database has not had them.
func (d Data) Update(ctx context.Context) (outcome migrate.Outcome, err error) {
	plan, err := d.plan()
	if err == nil {
		plan.Seed, err = migrate.ReadSeed(os.DirFS(d.Folder.Dir))
	}
	if err == nil {
		outcome, err = d.Apply(ctx, plan)
	}
	return outcome, explain(err)
}

// Create applies SQL after the folder's migrations, and only if that works writes it as the next of them.
func (d Data) Create(ctx context.Context, title, sql string) (path string, outcome migrate.Outcome, err error) {
	// Two at once would take the same number.
	dir, err := stateFolder(d.Folder, "")
	if err != nil {
		return "", outcome, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return "", outcome, fmt.Errorf("lock dev data: %w", err)
	}
	defer lock.Close()

	plan, err := d.plan()
	if err != nil {
		return "", outcome, explain(err)
	}
	var file migrate.File
	if path, err = migrate.NextPath(plan.Migrations, title); err == nil {
		file, err = migrate.NewFile(path, sql)
	}
	if err != nil {
		return "", outcome, migrate.Explain(api.CodeInvalidInput, err)
	}
	file.SQL = strings.TrimRight(file.SQL, " \t\n") + "\n"
	plan.Migrations = append(plan.Migrations, file)
	if outcome, err = d.Apply(ctx, plan); err != nil {
		if fault, ok := errors.AsType[*migrate.Error](err); ok {
			fault.Next = "No file was written, and your dev data is as it was. " + fault.Next
		}
		return "", outcome, explain(err)
	}
	return path, outcome, d.write(file)
}

func (d Data) write(file migrate.File) error {
	path := filepath.Join(d.Folder.Dir, filepath.FromSlash(file.Path))
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = atomic.WriteFile(path, strings.NewReader(file.SQL))
	}
	if err == nil {
		err = os.Chmod(path, 0o644)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", file.Path, err)
	}
	return nil
}

func (d Data) plan() (plan migrate.Plan, err error) {
	plan = migrate.Plan{Personal: true, AllowDataLoss: true}
	if !d.OwnTool {
		plan.Migrations, err = migrate.Read(os.DirFS(d.Folder.Dir))
	}
	return plan, err
}

func explain(err error) error {
	if fault, ok := errors.AsType[*migrate.Error](err); ok && fault.Reason == migrate.HistoryDiffers {
		fault.Next += " Or, if it has never been deployed, start your dev data afresh with `ghosty migrate reset`."
	}
	return migrate.Explain(api.CodeMigrationFailed, err)
}
