package migrate

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"

	"github.com/ghosty/ghosty/internal/problem"
)

type sqliteSession struct {
	pool *sql.DB
	conn *sql.Conn
	// committing lifts the ban on ending the transaction.
	committing bool
	// orphans is what broke foreign keys before the session, which an app that never turned them on may well have.
	orphans map[[2]string]float64
}

func openSQLite(path, options string) (*sql.DB, error) {
	return sql.Open("sqlite", sqliteURI(path)+"?_pragma=busy_timeout(30000)&"+options)
}

func sqliteURI(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
}

func beginSQLite(ctx context.Context, path string, writes bool) (session, error) {
	options, begin := "mode=ro&_pragma=query_only(ON)", "BEGIN"
	if writes {
		// With foreign keys on, rebuilding a table would delete the rows that refer to it, and they cannot be turned off
		// inside a transaction. With WAL, an app's readers and its snapshots never hold up a writer.
		options, begin = "_defensive=1&_pragma=foreign_keys(OFF)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)", "BEGIN IMMEDIATE"
	}
	s, err := connectSQLite(ctx, path, options, begin)
	if err != nil {
		return nil, err
	}
	if writes {
		// A schema too faulty to check may be just what the migration mends.
		s.orphans, _ = s.countOrphans(ctx)
	}
	return s, nil
}

func connectSQLite(ctx context.Context, path, options, begin string) (*sqliteSession, error) {
	pool, err := openSQLite(path, options)
	if err != nil {
		return nil, err
	}
	s := &sqliteSession{pool: pool}
	if s.conn, err = pool.Conn(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	if err = exec(ctx, s, begin); err == nil {
		err = s.conn.Raw(func(conn any) error { return conn.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(s.authorize) })
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// authorize keeps SQL to this one file and transaction. VACUUM INTO attaches too.
func (s *sqliteSession) authorize(action sqlite.AuthorizerActionCode, subject, _, _, _ string) sqlite.AuthorizerReturnCode {
	switch {
	case action == sqlite.AuthAttach,
		action == sqlite.AuthTransaction && !s.committing,
		action == sqlite.AuthPragma && strings.HasSuffix(strings.ToLower(subject), "_store_directory"):
		return sqlite.AuthorizerDeny
	}
	return sqlite.AuthorizerOK
}

func (s *sqliteSession) each(ctx context.Context, query string, visit func([]any) error, args ...string) ([]string, error) {
	bound := make([]any, len(args))
	for i, arg := range args {
		bound[i] = arg
	}
	rows, err := s.conn.QueryContext(ctx, query, bound...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		values, targets := make([]any, len(names)), make([]any, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return names, err
		}
		for i, value := range values {
			values[i] = sqliteValue(value)
		}
		if err := visit(values); err != nil {
			return names, err
		}
	}
	return names, rows.Err()
}

// query wraps a SELECT to get round two habits of the driver: it can interrupt only the work for the first row,
// and it turns the text in a column declared as a date into a time.
func (s *sqliteSession) query(ctx context.Context, asked statement, rows int, visit func([]any) error) ([]string, error) {
	var columns []sqlite.ColumnInfo
	err := s.conn.Raw(func(conn any) (err error) {
		if asked.startsWith("SELECT", "WITH", "VALUES") {
			columns, err = conn.(columnDescriber).ColumnInfo(asked.text)
		}
		return err
	})
	if err != nil || len(columns) == 0 {
		return s.each(ctx, asked.text, visit)
	}
	var names, aliases, values []string
	for i, column := range columns {
		alias := fmt.Sprint("c", i)
		names, aliases = append(names, column.Name), append(aliases, alias)
		values = append(values, fmt.Sprintf("iif(length(%[1]s) > %[2]d, substr(%[1]s, 1, %[2]d + 1), %[1]s)", alias, maxValue))
	}
	_, err = s.each(ctx, fmt.Sprintf(
		"WITH _ghosty_asked(%s) AS (%s), _ghosty_answer AS MATERIALIZED (SELECT %s FROM _ghosty_asked LIMIT %d) SELECT * FROM _ghosty_answer",
		strings.Join(aliases, ", "), asked.text, strings.Join(values, ", "), rows), visit)
	return names, err
}

// What the driver's connections can do beyond database/sql.
type (
	columnDescriber interface {
		ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
	}
	backupMaker interface {
		NewBackup(to string) (*sqlite.Backup, error)
	}
)

func sqliteValue(value any) any {
	switch value := value.(type) {
	case nil, string:
		return value
	case int64:
		return numberValue(fmt.Sprint(value))
	case float64:
		return floatValue(value)
	case []byte:
		return fmt.Sprintf(`\x%x`, value)
	}
	return fmt.Sprint(value)
}

func (s *sqliteSession) columns(ctx context.Context) ([]column, error) {
	// Of the tables behind a full-text index, only the one that ends in _content holds what cannot be made again.
	return readColumns(ctx, s, `
		SELECT t.name, 'main."' || replace(t.name, '"', '""') || '"', c.name, c.type, CAST(t.rowid AS TEXT), CAST(c.cid AS TEXT)
		FROM main.sqlite_schema t, pragma_table_info(t.name, 'main') c
		WHERE t.type = 'table' AND t.rootpage > 0 AND t.name NOT GLOB 'sqlite_*' AND t.name <> '`+historyTable+`'
			AND t.name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow' AND name NOT GLOB '*_content')
		ORDER BY t.name, c.cid`)
}

func (s *sqliteSession) history(ctx context.Context) (string, bool, error) {
	found, err := texts(ctx, s, `SELECT name FROM main.sqlite_schema WHERE name = '`+historyTable+`'`)
	return "main." + historyTable, len(found) > 0, err
}

// lock has nothing to do: a session that writes has the whole file.
func (s *sqliteSession) lock(context.Context, string) error { return nil }

func (s *sqliteSession) seeingAllRows(_ context.Context, _ string, read func() error) error {
	return read()
}

func (s *sqliteSession) commit(ctx context.Context) error {
	orphans, err := s.countOrphans(ctx)
	if err != nil && s.orphans != nil {
		return err
	}
	for tables, count := range orphans {
		if s.orphans != nil && count > s.orphans[tables] {
			return &Error{Problem: *problem.Errorf("The SQL would leave rows of %s that refer to rows of %s which do not exist.", tables[0], tables[1]).
				Then("Add the missing rows, or delete those that refer to them. ON DELETE CASCADE does not act during a migration.")}
		}
	}
	s.committing = true
	return exec(ctx, s, "COMMIT")
}

// countOrphans counts the rows that break a foreign key, for each pair of child and parent table.
func (s *sqliteSession) countOrphans(ctx context.Context) (map[[2]string]float64, error) {
	orphans := map[[2]string]float64{}
	_, err := s.each(ctx, `SELECT "table", parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2`, func(row []any) error {
		orphans[[2]string{fmt.Sprint(row[0]), fmt.Sprint(row[1])}], _ = row[2].(float64)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return orphans, nil
}

func (s *sqliteSession) close() {
	s.conn.Close()
	s.pool.Close()
}

// CopySQLite makes a new, durable file that holds a database as it is at one moment, whoever is writing to it.
func CopySQLite(ctx context.Context, from, to string) error {
	pool, err := openSQLite(from, "mode=ro")
	if err != nil {
		return err
	}
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = conn.Raw(func(conn any) error {
		backup, err := conn.(backupMaker).NewBackup(to)
		if err != nil {
			return err
		}
		_, err = backup.Step(-1)
		return errors.Join(err, backup.Finish())
	})
	if err != nil {
		os.Remove(to)
	}
	return err
}
