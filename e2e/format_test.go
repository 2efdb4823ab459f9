package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pressly/goose/v3"

	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/server"
	"github.com/ghosty/ghosty/internal/platform/store"
	"github.com/ghosty/ghosty/internal/platform/store/storetest"
)

// byHand opens a store as a database, does something to it, and closes it.
func byHand(t *testing.T, at store.Location, change func(db *sql.DB, dialect goose.Dialect) error) {
	t.Helper()
	driver, name, dialect := "sqlite", at.File, goose.DialectSQLite3
	if at.URL != "" {
		driver, name, dialect = "pgx", at.URL, goose.DialectPostgres
	}
	db, err := sql.Open(driver, name)
	harness.Check(t, err)
	defer db.Close()
	harness.Check(t, change(db, dialect))
}

func TestAnOlderFormatMigratesAfterASafetyCopyAndANewerIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	for engine, url := range map[string]string{"sqlite": "", "postgres": storetest.PostgresURL(t)} {
		t.Run(engine, func(t *testing.T) {
			data, operator := runnertest.Dir(t), harness.NewComputer(t)
			at, flags := store.Location{File: filepath.Join(data, "ghosty.db"), URL: url}, []string{"--data", data, "--database-url", url}
			expectFormat := func(want int64) {
				t.Helper()
				if format, err := at.Format(t.Context()); format != want {
					t.Fatalf("the format is %d, not %d (%v)", format, want, err)
				}
			}
			byHand(t, at, func(db *sql.DB, dialect goose.Dialect) error {
				first, err := goose.NewProvider(dialect, db, os.DirFS("../internal/platform/store/migrations"))
				harness.Check(t, err)
				_, err = first.UpTo(t.Context(), 2)
				harness.Check(t, err)
				_, err = db.Exec(`INSERT INTO people VALUES ('person-1', 'owner@example.com', 'Owner', TRUE, 1, 0)`)
				return err
			})
			harness.Server(t, flags...).Stop()
			expectFormat(store.LatestFormat())

			safetyCopy := filepath.Join(data, "store-format-2.jsonl")
			harness.Write(t, operator.Home, harness.Files{"cut.jsonl": harness.Read(t, "", safetyCopy)[:300]})
			operator.Fails("INVALID_INPUT", operator.Home, append([]string{"server", "revert", "cut.jsonl"}, flags...)...)
			expectFormat(store.LatestFormat())
			operator.OK(operator.Home, append([]string{"server", "revert", safetyCopy}, flags...)...)
			expectFormat(2)
			p := harness.Server(t, flags...)
			if p.Stop(); p.SetupURL != "" {
				t.Error("the owner was lost on the way")
			}

			byHand(t, at, func(db *sql.DB, _ goose.Dialect) error {
				_, err := db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
				return err
			})
			harness.Check(t, os.Chmod(data, 0o755))
			before := listing(t, data)
			for _, command := range [][]string{{"server", "--listen", "127.0.0.1:0"}, {"server", "link", "owner@example.com"}} {
				if result := operator.Fails(server.CodeCannotStart, operator.Home, append(command, flags...)...); !strings.Contains(result.Stdout, "newer Ghosty") {
					t.Error(result)
				}
			}
			if changed := cmp.Diff(before, listing(t, data)); changed != "" {
				t.Errorf("the folder was touched:\n%s", changed)
			}
		})
	}
}

func TestAServerNeverStartsAfreshOverWhatItLost(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	p.Owner.PipeOK("a secret value", p.Owner.Home, "secrets", "set", "API_KEY", "--app", "hello")
	p.Stop()
	for _, name := range []string{"secrets.key", "ghosty.db"} {
		path := filepath.Join(p.Data, name)
		harness.Check(t, os.Rename(path, path+".away"))
		result := p.Owner.Fails(server.CodeCannotStart, p.Owner.Home, "server", "--data", p.Data, "--listen", "127.0.0.1:0")
		if _, err := os.Stat(path); err == nil || !strings.Contains(result.Stdout, "is missing") {
			t.Errorf("without %s: %s", name, result)
		}
		harness.Check(t, os.Rename(path+".away", path))
	}
	p.Start()
}
