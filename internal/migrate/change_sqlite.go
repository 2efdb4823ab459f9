package migrate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/ghosty/ghosty/api"
)

type sqliteChange struct {
	*sqliteSession
	tables map[string]api.TableChange
}

func beginSQLiteChange(ctx context.Context, path string) (changeSession, error) {
	s, err := connectSQLite(ctx, path, "mode=rw&_defensive=1&_pragma=foreign_keys(ON)&_pragma=synchronous(FULL)", "BEGIN IMMEDIATE")
	if err != nil {
		return nil, err
	}
	c := sqliteChange{s, map[string]api.TableChange{}}
	return c, s.conn.Raw(func(conn any) error {
		conn.(sqlite.HookRegisterer).RegisterPreUpdateHook(c.count)
		return nil
	})
}

func (c sqliteChange) count(row sqlite.SQLitePreUpdateData) {
	table := c.tables[row.TableName]
	switch table.Table = row.TableName; row.Op {
	case sqlite3.SQLITE_INSERT:
		table.Inserted++
	case sqlite3.SQLITE_UPDATE:
		table.Updated++
	default:
		table.Deleted++
	}
	c.tables[row.TableName] = table
}

func (c sqliteChange) returning(_ context.Context, sql string) (string, error) {
	var values []string
	err := c.conn.Raw(func(conn any) error {
		columns, _ := conn.(columnDescriber).ColumnInfo(sql + " RETURNING *") // Running the statement tells what is wrong with it.
		for _, column := range columns {
			values = append(values, asStored(column.Name))
		}
		return nil
	})
	if len(values) == 0 {
		return sql, err
	}
	return sql + " RETURNING " + strings.Join(values, ", "), err
}

// asStored selects a column without its declared type, by which the driver would turn a date's text into a time.
func asStored(column string) string { return "+" + quote(column) + " AS " + quote(column) }

func (c sqliteChange) change(ctx context.Context, sql string, visit func([]any) error) (columns []string, rows int64, err error) {
	if columns, err = c.each(ctx, sql, visit); err == nil {
		rows, err = queryInteger(ctx, c, "SELECT changes()")
	}
	return columns, rows, err
}

func (c sqliteChange) changed(ctx context.Context) ([]api.TableChange, error) {
	broken := 0
	err := c.conn.Raw(func(conn any) (err error) {
		broken, _, err = conn.(sqlite.DBStatus).Status(sqlite.DBStatusDeferredFKs, false)
		return err
	})
	if err != nil {
		return nil, err
	} else if broken > 0 {
		return nil, unchanged("That would leave rows that refer to rows which do not exist.", "Add the missing rows, or delete those that refer to them.")
	}
	internal, err := texts(ctx, c, `SELECT name FROM pragma_table_list WHERE type = 'shadow' AND name NOT GLOB '*_content'`)
	for _, row := range internal {
		delete(c.tables, row[0])
	}
	changes := slices.AppendSeq([]api.TableChange{}, maps.Values(c.tables))
	slices.SortFunc(changes, func(a, b api.TableChange) int { return strings.Compare(a.Table, b.Table) })
	return changes, err
}

// commit leaves foreign keys to SQLite, which enforces them in this session.
func (c sqliteChange) commit(ctx context.Context) error {
	c.committing = true
	return exec(ctx, c, "COMMIT")
}
