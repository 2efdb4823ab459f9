package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/clip"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/infra/durable"
	"github.com/ghosty/ghosty/internal/problem"
)

const (
	cannotCopy = "The database could not be copied"
	cannotLoad = "The copy could not be loaded"
)

func dump(ctx context.Context, database migrate.Database, folder, name string, withoutRows ...string) (size int64, err error) {
	file := filepath.Join(folder, name)
	if database.Engine == appconfig.SQLite {
		err = migrate.Describe(cannotCopy, migrate.CopySQLite(ctx, database.Source, file))
	} else {
		args := []string{"--format=custom", "--compress=1", "--no-acl", "--lock-wait-timeout=60s", "--file", file, "--dbname", database.Source}
		for _, table := range withoutRows {
			args = append(args, "--exclude-table-data="+table)
		}
		err = runTool(ctx, cannotCopy, "pg_dump", args...)
	}
	if err != nil {
		os.Remove(file)
		return 0, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return 0, err
	}
	return info.Size(), durable.SyncDir(folder)
}

func load(ctx context.Context, database migrate.Database, folder, name string) error {
	file := filepath.Join(folder, name)
	if database.Engine == appconfig.Postgres {
		return runTool(ctx, cannotLoad, "pg_restore", "--no-owner", "--no-acl", "--single-transaction", "--dbname", database.Source, file)
	}
	// Among an app's files there may be no folder for it yet, or the journals of the file that it replaces.
	if err := os.MkdirAll(filepath.Dir(database.Source), 0o755); err != nil {
		return err
	}
	for _, journal := range []string{"-wal", "-shm", "-journal"} {
		os.Remove(database.Source + journal)
	}
	// Nothing writes to a dump, so its bytes are the database.
	if err := copyFile(file, database.Source); err != nil {
		return fmt.Errorf("copy snapshot: %w", err)
	}
	_, err := database.Tables(ctx, false)
	return err
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return durable.Write(to, 0o644, func(target io.Writer) error {
		_, err := io.Copy(target, source)
		return err
	})
}

// runTool runs one of PostgreSQL's programs, and reports its refusal as a fault that starts with what failed.
func runTool(ctx context.Context, failed, program string, args ...string) error {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if _, refused := errors.AsType[*exec.ExitError](err); !refused {
		return err
	}
	const longest = 500
	said := strings.Join(strings.Fields(string(output)), " ")
	return &migrate.Error{Problem: problem.Problem{
		Cause: failed + ": " + clip.Marked(said, longest),
		Next:  "Try again. If it happens again, show this message to the server's administrator.",
	}}
}
