//go:build linux

package postgres

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func codeOf(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return fmt.Sprint(err)
}

func TestAClusterRunsOnlyWhileItIsUsedAndNeverStartsAfreshOverLostFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	account := f.create()
	f.expect(account, "CREATE TABLE notes AS SELECT 'kept' AS body; SHOW is_superuser; SELECT upper('é')", "off É")
	if f.Memory(account) == 0 {
		t.Error("a running cluster counts no memory")
	}
	f.eventually("it to stop", func() bool {
		control, _ := f.readControl(t.Context(), account)
		return control.shutDown && f.Memory(account) == 0
	})
	f.expect(account, "TABLE notes", "kept")

	f.stop(account)
	storetest.Check(t, os.RemoveAll(filepath.Join(f.volumes, account.Volume, "data")))
	if f.Start(t.Context(), account) == nil {
		t.Error("it started without its data")
	}
	storetest.Check(t, f.Drop(t.Context(), account))
	if err := f.Start(t.Context(), account); api.CodeOf(err) != api.CodeNoDatabase || f.size(account.Volume) > 0 {
		t.Errorf("after it was dropped: %v, with %d bytes", err, f.size(account.Volume))
	}
}

func TestTemporaryFilesAreLimitedForAnAppButNotForMaintenance(t *testing.T) {
	t.Parallel()
	for _, operator := range []string{"", storetest.PostgresURL(t)} {
		f := newFixture(t, operator)
		account := f.create()
		if version := f.sql(account, "SHOW server_version_num"); version < "15" {
			f.expect(account, "SHOW temp_file_limit", "-1")
			continue
		}
		f.expect(account, "SHOW temp_file_limit", "1GB")
		account.Purpose = Maintenance
		f.expect(account, "SHOW temp_file_limit", "-1")
		storetest.Check(t, f.Drop(t.Context(), account))
	}
}

func TestAMigrationThatWaitsForALockLetsTheAppGoFirst(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	account, ctx := f.create(), t.Context()
	live, _ := f.listen(account)
	account.Purpose = Migrating
	migrating, _ := f.listen(account)

	simple := func(statements ...string) func(*pgconn.PgConn) error {
		return func(conn *pgconn.PgConn) error { return execute(ctx, conn, statements...) }
	}
	const insert, alter = "INSERT INTO other VALUES (1)", "ALTER TABLE notes ADD added INT"
	for name, c := range map[string]struct {
		migrate    func(*pgconn.PgConn) error
		code, rows string
	}{
		"one script":    {simple(insert + "; " + alter), "<nil>", "1"},
		"a transaction": {simple("BEGIN", "ALTER TABLE other ADD first INT", insert, alter, "COMMIT"), "<nil>", "1"},
		"prepared statements": {func(conn *pgconn.PgConn) error {
			for i, statement := range []string{"BEGIN", insert, alter, "COMMIT"} {
				if _, err := conn.Prepare(ctx, fmt.Sprint("s", i), statement, nil); err != nil {
					return err
				}
				if _, err := conn.ExecPrepared(ctx, fmt.Sprint("s", i), nil, nil, nil).Close(); err != nil {
					return err
				}
			}
			return nil
		}, "<nil>", "1"},
		"an answer that would differ": {simple("BEGIN", insert, "SELECT random()", alter, "COMMIT"), "40001", "0"},
	} {
		report, reader, tool := f.dial(live), f.dial(live), f.dial(migrating)
		storetest.Check(t, execute(ctx, reader, "DROP TABLE IF EXISTS notes, other; CREATE TABLE notes (id INT); CREATE TABLE other (id INT)"))
		storetest.Check(t, execute(ctx, report, "BEGIN; TABLE notes"))
		ended := make(chan error, 1)
		go func() { ended <- c.migrate(tool) }()
		f.eventually("the migration to wait", func() bool {
			waiting, _ := selectAll(ctx, reader, "SELECT 1 FROM pg_locks WHERE NOT granted")
			return len(waiting) > 0
		})
		// The report ends only after this read, which would otherwise wait behind the migration for ever.
		storetest.Check(t, execute(ctx, reader, "SET statement_timeout = '1min'", "TABLE notes; TABLE other"))
		storetest.Check(t, execute(ctx, report, "COMMIT"))
		err := <-ended
		if rows, _ := selectAll(ctx, reader, "SELECT count(*) FROM other"); codeOf(err) != c.code || strings.Join(rows, "") != c.rows {
			t.Errorf("%s: ended with %v, and left %v rows", name, err, rows)
		}
	}
}

// PostgreSQL answers none of a script until all of it has run, so only its text shows that part is committed.
func TestAScriptThatCommitsHalfWayWaitsForItsLockAndIsAppliedWhole(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	account, ctx := f.create(), t.Context()
	live, _ := f.listen(account)
	account.Purpose = Migrating
	migrating, _ := f.listen(account)
	report, reader, tool := f.dial(live), f.dial(live), f.dial(migrating)
	storetest.Check(t, execute(ctx, report, "CREATE TABLE notes (id INT); CREATE TABLE other (id INT)", "BEGIN; TABLE notes"))
	ended := make(chan error, 2)
	go func() {
		ended <- execute(ctx, tool, "BEGIN; INSERT INTO other VALUES (1); COMMIT; ALTER TABLE notes ADD added INT")
	}()
	f.eventually("the migration to wait", func() bool {
		waiting, _ := selectAll(ctx, reader, "SELECT 1 FROM pg_locks WHERE NOT granted")
		return len(waiting) > 0
	})
	go func() { ended <- execute(ctx, reader, "TABLE notes") }()
	time.Sleep(10 * lookEvery)
	storetest.Check(t, execute(ctx, report, "COMMIT"))
	storetest.Check(t, errors.Join(<-ended, <-ended))
	f.expect(account, "SELECT count(*) FROM other; SELECT count(added) FROM notes", "1 0")
}

func TestWhatHasCommittedOnItsWayIsNeverSentAgain(t *testing.T) {
	for statement, retried := range map[string]bool{
		"ALTER TABLE calls ADD todo INT":                true,
		"BEGIN; ALTER TABLE t ADD a INT; COMMIT;\n":     true,
		"DO $$ BEGIN PERFORM 1; END; $$; TABLE t":       true,
		"CREATE INDEX CONCURRENTLY i ON t (a)":          false,
		"DO $$ BEGIN PERFORM 1;\nCOMMIT; END $$":        false,
		"call backfill()":                               false,
		"BEGIN; TABLE t; END; TABLE t":                  false,
		"START TRANSACTION; TABLE t; END WORK; TABLE t": false,
		"TABLE t; commit and chain;\nTABLE t":           false,
	} {
		s := &migratingSession{}
		s.noteRequest(message{data: []byte("Qsize" + statement + "\x00")})
		if s.mayRetry() != retried {
			t.Errorf("%q may be sent again: %v", statement, !retried)
		}
	}
}
