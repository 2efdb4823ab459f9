package postgres

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// OperatorHas reports whether the operator's cluster holds an account's database. It is false if the platform runs its own.
func (c *Cluster) OperatorHas(ctx context.Context, account Account) (has bool, err error) {
	if c.operator == nil {
		return false, nil
	}
	err = c.asAdmin(ctx, account, func(conn *pgconn.PgConn) error {
		found, err := selectAll(ctx, conn, "SELECT 1 FROM pg_database WHERE datname = "+literal(account.Name))
		has = len(found) > 0
		return err
	})
	return has, err
}

// OnDisk describes an account's cluster as a user of the server's disk. It is nil on the operator's cluster, which has its own.
func (c *Cluster) OnDisk(account Account) *runner.ServiceData {
	if c.operator != nil {
		return nil
	}
	return &runner.ServiceData{Name: account.Volume}
}

// Memory is how many bytes an account's cluster uses now, if the platform runs it.
func (c *Cluster) Memory(account Account) int64 {
	if running := c.find(account); running != nil {
		return running.process.Memory()
	}
	return 0
}
