package migrate

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

type postgresChange struct{ *postgresSession }

func (c postgresChange) returning(ctx context.Context, sql string) (string, error) {
	if err := exec(ctx, c, "SAVEPOINT probe"); err != nil {
		return "", err
	}
	// If this fails, running the statement tells whether anything is wrong with it.
	if _, err := c.conn.Prepare(ctx, "", sql+" RETURNING *", nil); err == nil {
		sql += " RETURNING *"
	}
	_, err := c.conn.Exec(ctx, "ROLLBACK TO probe; RELEASE probe").ReadAll()
	return sql, err
}

func (c postgresChange) change(ctx context.Context, sql string, visit func([]any) error) ([]string, int64, error) {
	columns, err := c.each(ctx, sql, visit)
	return columns, c.affected, err
}

func (c postgresChange) changed(ctx context.Context) ([]api.TableChange, error) {
	if err := exec(ctx, c, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
		return nil, err
	}
	changes := []api.TableChange{}
	_, err := c.each(ctx, `
		SELECT CASE schemaname WHEN 'public' THEN '' ELSE schemaname || '.' END || relname, n_tup_ins, n_tup_upd, n_tup_del
		FROM pg_catalog.pg_stat_xact_user_tables WHERE n_tup_ins + n_tup_upd + n_tup_del > 0 ORDER BY 1`,
		func(row []any) error {
			name, _ := row[0].(string)
			changes = append(changes, api.TableChange{Table: name, Inserted: integer(row[1]), Updated: integer(row[2]), Deleted: integer(row[3])})
			return nil
		})
	return changes, err
}
