package migrate

import (
	"context"
	"errors"
	"strings"

	"github.com/ghosty/ghosty/internal/appconfig"
)

// Database locates an app's database.
type Database struct {
	Engine appconfig.Database
	// Source is the path of a SQLite file, or a PostgreSQL URL.
	Source string
}

// Env holds the variables that tell an app where its database is.
func (d Database) Env() []string {
	if d.Engine == appconfig.SQLite {
		return []string{"DATABASE_URL=file:" + d.Source, "DATABASE_PATH=" + d.Source}
	}
	return []string{"DATABASE_URL=" + d.Source}
}

// Locate is the reverse of Env: it takes the value of DATABASE_URL.
func Locate(url string) Database {
	if path, ok := strings.CutPrefix(url, "file:"); ok {
		return Database{appconfig.SQLite, path}
	}
	return Database{appconfig.Postgres, url}
}

// session is one connection, inside one transaction. Closing it undoes whatever was not committed.
type session interface {
	// each runs one statement, and returns the names of its columns. Its arguments are $1, $2….
	// The values that visit gets are those of api.Rows.
	each(ctx context.Context, sql string, visit func(row []any) error, args ...string) ([]string, error)
	// query is each for a person's own statement, of which no more than some rows are wanted.
	query(ctx context.Context, asked statement, rows int, visit func(row []any) error) ([]string, error)
	// columns lists every stored column of every table of the app, table by table.
	columns(ctx context.Context) ([]column, error)
	// history names the table of applied migrations, and tells whether it exists.
	history(ctx context.Context) (table string, exists bool, err error)
	// markSeeded notes, without that table, that the seed has run, if it can. Seeded reads the note.
	markSeeded(ctx context.Context) (marked bool, err error)
	seeded(ctx context.Context) (bool, error)
	// lock keeps others from writing to a table until the session ends.
	lock(ctx context.Context, table string) error
	// seeingAllRows runs read with nothing hiding a table's rows from it.
	seeingAllRows(ctx context.Context, table string, read func() error) error
	commit(ctx context.Context) error
	close()
}

// historyTable records what has been applied. It is in the database, so that a snapshot carries it.
const historyTable = "_ghosty_migrations"

// errEnough is returned by a visitor that wants no more rows.
var errEnough = errors.New("enough rows")

// begin starts a session. One that writes waits for any other to end.
func (d Database) begin(ctx context.Context, writes bool) (session, error) {
	if d.Engine == appconfig.SQLite {
		return beginSQLite(ctx, d.Source, writes)
	}
	return beginPostgres(ctx, d.Source, writes)
}

func exec(ctx context.Context, s session, sql string, args ...string) error {
	_, err := s.each(ctx, sql, func([]any) error { return nil }, args...)
	return err
}

// texts runs a query whose values are all text.
func texts(ctx context.Context, s session, sql string, args ...string) (rows [][]string, err error) {
	_, err = s.each(ctx, sql, func(values []any) error {
		row := make([]string, len(values))
		for i, value := range values {
			row[i], _ = value.(string)
		}
		rows = append(rows, row)
		return nil
	}, args...)
	return rows, err
}

// column is a column as it is at one moment.
type column struct {
	// table is how people name it, and quoted how SQL does.
	table, quoted string
	name, kind    string
	// tableID survives a renaming of the table, and position one of the column.
	tableID, position string
}

func (c column) label() string { return c.table + "." + c.name }

// readColumns runs a query that gives a column's fields in order.
func readColumns(ctx context.Context, s session, sql string) ([]column, error) {
	rows, err := texts(ctx, s, sql)
	columns := make([]column, len(rows))
	for i, row := range rows {
		columns[i] = column{row[0], row[1], row[2], row[3], row[4], row[5]}
	}
	return columns, err
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// PostgresAt is the database behind one of the platform's listeners, which sign in to the cluster for their clients.
// The password has only letters and digits.
func PostgresAt(address, password string) Database {
	return Database{appconfig.Postgres, "postgresql://app:" + password + "@" + address + "/app?sslmode=disable"}
}
