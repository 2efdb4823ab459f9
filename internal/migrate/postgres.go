package migrate

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

type postgresSession struct {
	conn *pgconn.PgConn
	// affected counts the rows of the latest statement.
	affected int64
}

func beginPostgres(ctx context.Context, url string, writes bool) (session, error) {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	s := &postgresSession{conn: conn}
	begin := fmt.Sprintf("BEGIN READ ONLY; SET LOCAL statement_timeout = %d", (QueryTime + time.Second).Milliseconds())
	if writes {
		// While a migration waits for a table, so does every later use of that table by the live app.
		// And where the server can, it looks for a migration that was killed, which would otherwise keep its locks.
		begin = `BEGIN READ WRITE; SELECT pg_advisory_xact_lock(hashtext('` + historyTable + `')); SET LOCAL lock_timeout = '30s';
			SELECT set_config(name, '1000', true) FROM pg_settings WHERE name = 'client_connection_check_interval' AND version() ~ 'linux'`
	}
	if _, err := conn.Exec(ctx, begin).ReadAll(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// each uses the extended protocol, in which the server refuses more than one statement.
func (s *postgresSession) each(ctx context.Context, sql string, visit func([]any) error, args ...string) ([]string, error) {
	bound := make([][]byte, len(args))
	for i, arg := range args {
		bound[i] = []byte(arg)
	}
	result := s.conn.ExecParams(ctx, sql, bound, nil, nil, nil)
	var names []string
	for _, field := range result.FieldDescriptions() {
		names = append(names, field.Name)
	}
	for result.NextRow() {
		values := make([]any, len(names))
		for i, text := range result.Values() {
			values[i] = postgresValue(result.FieldDescriptions()[i].DataTypeOID, text)
		}
		if err := visit(values); err != nil {
			s.conn.Conn().Close() // Closing only the result would read the rest of it.
			result.Close()
			return names, err
		}
	}
	tag, err := result.Close()
	s.affected = tag.RowsAffected()
	return names, err
}

func (s *postgresSession) query(ctx context.Context, asked statement, _ int, visit func([]any) error) ([]string, error) {
	return s.each(ctx, asked.text, visit)
}

func postgresValue(kind uint32, text []byte) any {
	if text == nil {
		return nil
	}
	switch kind {
	case pgtype.BoolOID:
		return string(text) == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID:
		return numberValue(string(text))
	case pgtype.Float4OID, pgtype.Float8OID:
		value, _ := strconv.ParseFloat(string(text), 64)
		return floatValue(value)
	}
	return string(text)
}

func (s *postgresSession) columns(ctx context.Context) ([]column, error) {
	return readColumns(ctx, s, `
		SELECT CASE n.nspname WHEN 'public' THEN '' ELSE n.nspname || '.' END || t.relname, format('%I.%I', n.nspname, t.relname),
			c.attname, format_type(c.atttypid, c.atttypmod), t.oid::text, c.attnum::text
		FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace JOIN pg_attribute c ON c.attrelid = t.oid
		WHERE t.relkind IN ('r', 'p') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND t.relname <> '`+historyTable+`'
			AND c.attnum > 0 AND NOT c.attisdropped AND c.attgenerated = ''
		ORDER BY 1, c.attnum`)
}

func (s *postgresSession) history(ctx context.Context) (string, bool, error) {
	const table = "public." + historyTable
	found, err := texts(ctx, s, `SELECT '' WHERE to_regclass('`+table+`') IS NOT NULL`)
	return table, len(found) > 0, err
}

func (s *postgresSession) lock(ctx context.Context, table string) error {
	return exec(ctx, s, "LOCK TABLE "+table)
}

// seeingAllRows lifts FORCE ROW LEVEL SECURITY, under which a full table may look empty to its owner.
// No other session sees it lifted.
func (s *postgresSession) seeingAllRows(ctx context.Context, table string, read func() error) error {
	forced := false
	_, err := s.each(ctx, "SELECT relforcerowsecurity FROM pg_class WHERE oid = $1::regclass", func(row []any) error {
		forced = row[0] == true
		return nil
	}, table)
	if err != nil {
		return err
	}
	if !forced {
		return read()
	}
	if err := exec(ctx, s, "ALTER TABLE "+table+" NO FORCE ROW LEVEL SECURITY"); err != nil {
		return err
	}
	if err := read(); err != nil {
		return err
	}
	return exec(ctx, s, "ALTER TABLE "+table+" FORCE ROW LEVEL SECURITY")
}

func (s *postgresSession) commit(ctx context.Context) error { return exec(ctx, s, "COMMIT") }

func (s *postgresSession) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	s.conn.Close(ctx)
}
