package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const listUnlogged = `SELECT format('%s %I.%I', CASE t.relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, n.nspname, t.relname)
	FROM pg_catalog.pg_class t JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace WHERE t.relpersistence = 'u' AND t.relkind IN ('r', 'S')`

// logEveryTable makes a database's UNLOGGED tables ordinary ones, since recovery would empty them.
// One that the app holds waits for the next point, so that the rest of its data is still recorded.
func (c *Cluster) logEveryTable(ctx context.Context, account Account) error {
	account.Purpose = Maintenance
	conn, err := c.connect(ctx, account, map[string]string{"lock_timeout": "2s", "statement_timeout": "0"})
	if err != nil {
		return fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	defer conn.Close(ctx)
	unlogged, err := selectAll(ctx, conn, listUnlogged)
	if err != nil || len(unlogged) == 0 {
		return err
	}
	// A table can be changed only after those that it refers to.
	left := slices.Clone(unlogged)
	for before := 0; len(left) != before; {
		before = len(left)
		left = slices.DeleteFunc(left, func(name string) bool { return execute(ctx, conn, "ALTER "+name+" SET LOGGED") == nil })
	}
	if len(left) > 0 {
		c.note(account, fmt.Sprintf("A restore to this moment would leave %.200s empty: it is UNLOGGED, and was too busy to be changed. Remove UNLOGGED with ALTER TABLE … SET LOGGED.", strings.Join(left, ", ")))
	} else {
		c.note(account, fmt.Sprintf("%.200s is no longer UNLOGGED, so that a restore or a crash keeps its rows.", strings.Join(unlogged, ", ")))
	}
	return nil
}
