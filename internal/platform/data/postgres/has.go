package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// OperatorHas reports whether the operator's cluster holds an account's database. It is false if the cluster is the platform's own.
func (c *Cluster) OperatorHas(ctx context.Context, account Account) (bool, error) {
	if c.operator == nil {
		return false, nil
	}
	conn, err := pgconn.ConnectConfig(ctx, c.operator.Copy())
	if err != nil {
		return false, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	defer conn.Close(ctx)
	found := conn.ExecParams(ctx, "SELECT 1 FROM pg_database WHERE datname = $1", [][]byte{[]byte(account.Name)}, nil, nil, nil).Read()
	return len(found.Rows) > 0, found.Err
}
