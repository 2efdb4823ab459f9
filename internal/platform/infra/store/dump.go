package store

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A dump is the same for both engines. It is a series of JSON values, one a line: a dumpHead; then for each of the
// format's tables a dumpTable, an array for each row, and null. Binary columns are in base64.

type dumpHead struct {
	Format int64 `json:"ghosty_store_format"`
}

type dumpTable struct {
	Name    string   `json:"table"`
	Columns []string `json:"columns"`
}

// ReadSnapshot lets read see the store as it is at one moment, while others go on writing.
func (s *Store) ReadSnapshot(ctx context.Context, read func(q *Queries) error) error {
	tx, err := s.readers.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	defer tx.Rollback()
	return read(&Queries{read: tx, write: tx})
}

// Dump writes out a store without migrating it.
func (l Location) Dump(ctx context.Context, w io.Writer) error {
	s, err := l.connect()
	if err != nil {
		return err
	}
	defer s.Close()
	return s.ReadSnapshot(ctx, func(q *Queries) error { return q.Dump(ctx, w) })
}

// Dump writes every table. Call it inside ReadSnapshot.
func (q *Queries) Dump(ctx context.Context, w io.Writer) error {
	format, err := q.format(ctx)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(w)
	out := json.NewEncoder(buffer)
	if err := out.Encode(dumpHead{format}); err != nil {
		return err
	}
	for _, table := range tablesOf(format) {
		if err := q.dumpTable(ctx, out, table); err != nil {
			return fmt.Errorf("dump %s: %w", table, err)
		}
	}
	return buffer.Flush()
}

func (q *Queries) dumpTable(ctx context.Context, out *json.Encoder, table string) error {
	rows, err := q.read.QueryxContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	if err := out.Encode(dumpTable{table, columns}); err != nil {
		return err
	}
	for rows.Next() {
		row, err := rows.SliceScan()
		if err == nil {
			err = out.Encode(row)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(rows.Err(), out.Encode(nil))
}

// columnTypes maps a table's columns to their types, as the migrations spell them or PostgreSQL abbreviates them.
func (q *Queries) columnTypes(ctx context.Context, table string) (map[string]string, error) {
	rows, err := q.read.QueryContext(ctx, `SELECT * FROM `+table+` WHERE FALSE`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	types := map[string]string{}
	for _, column := range columns {
		types[column.Name()] = column.DatabaseTypeName()
	}
	return types, err
}

func readHead(in *json.Decoder) (int64, error) {
	var head dumpHead
	if err := in.Decode(&head); err != nil || head.Format <= 0 {
		return 0, errors.New("that is not a copy of a Ghosty store")
	}
	return head.Format, CheckFormat(head.Format)
}

// Load fills a database that holds no store from a dump, in the dump's own format. It loads every row or none.
func (l Location) Load(ctx context.Context, dump io.Reader) error {
	in := json.NewDecoder(dump)
	in.UseNumber()
	format, err := readHead(in)
	if err != nil {
		return err
	}
	s, err := l.connect()
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.migrate(ctx, format); err != nil {
		return err
	}
	return s.tryTx(ctx, func(q *Queries) error {
		for _, table := range tablesOf(format) {
			if err := q.loadTable(ctx, in, table); err != nil {
				return fmt.Errorf("load %s: %w", table, err)
			}
		}
		return nil
	})
}

func (q *Queries) loadTable(ctx context.Context, in *json.Decoder, name string) error {
	types, err := q.columnTypes(ctx, name)
	if err != nil {
		return err
	}
	var table dumpTable
	if err := in.Decode(&table); err != nil {
		return err
	}
	if table.Name != name || slices.ContainsFunc(table.Columns, func(column string) bool { return types[column] == "" }) {
		return fmt.Errorf("the dump has %q with the columns %q in its place", table.Name, table.Columns)
	}
	marks := make([]string, len(table.Columns))
	for i := range marks {
		marks[i] = fmt.Sprint("$", i+1)
	}
	insert := fmt.Sprintf(`INSERT INTO %s ("%s") VALUES (%s)`, name, strings.Join(table.Columns, `", "`), strings.Join(marks, ", "))

	for {
		var row []any
		if err := in.Decode(&row); err != nil || row == nil {
			return err
		}
		if len(row) != len(table.Columns) {
			return errors.New("a row has the wrong number of values")
		}
		for i, column := range table.Columns {
			if row[i], err = fromJSON(row[i], types[column]); err != nil {
				return fmt.Errorf("read %s: %w", column, err)
			}
		}
		if err := q.exec(ctx, insert, row...); err != nil {
			return err
		}
	}
}

func fromJSON(value any, columnType string) (any, error) {
	switch value := value.(type) {
	case json.Number:
		if strings.HasPrefix(columnType, "BOOL") { // SQLite keeps these as numbers.
			return value != "0", nil
		}
		return value.Int64()
	case string:
		if columnType == "BYTEA" {
			return base64.StdEncoding.DecodeString(value)
		}
	}
	return value, nil
}

// HasSealed reports whether any row holds something that only the secrets key opens.
func (q *Queries) HasSealed(ctx context.Context) (bool, error) {
	for _, table := range tablesOf(LatestFormat()) {
		types, err := q.columnTypes(ctx, table)
		if err != nil {
			return false, err
		}
		for column := range types {
			if !strings.HasPrefix(column, "sealed_") {
				continue
			}
			query := fmt.Sprintf(`SELECT EXISTS (SELECT 1 FROM %s WHERE LENGTH(%s) > 0)`, table, column)
			if found, err := one[bool](ctx, q.read, query); found || err != nil {
				return found, err
			}
		}
	}
	return false, nil
}

// MoveToolchains has every release look for its downloaded toolchain in another folder.
func (q *Queries) MoveToolchains(ctx context.Context, from, to string) error {
	// A release is JSON, in which a path is spelt like this.
	spell := func(path string) string {
		text, _ := json.Marshal(path)
		return strings.TrimSuffix(string(text), `"`)
	}
	return q.exec(ctx, `UPDATE deploys SET build = REPLACE(build, $1, $2)`, spell(from), spell(to))
}
