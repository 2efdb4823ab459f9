package postgres

import (
	"context"
	"strconv"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// OperatorHas reports whether the operator's cluster holds an account's database. It is false if the cluster is the platform's own.
func (c *Cluster) OperatorHas(ctx context.Context, account Account) (bool, error) {
	if c.operator == nil {
		return false, nil
	}
	name, err := c.lookUp(ctx, account, "datname")
	return name != "", err
}

// OnDisk describes an account's database as a user of the server's disk. It is nil on the operator's cluster, which has its own.
func (c *Cluster) OnDisk(account Account) *runner.ServiceData {
	if c.operator != nil {
		return nil
	}
	return &runner.ServiceData{Name: account.Name, Size: func(ctx context.Context) (int64, error) {
		size, err := c.lookUp(ctx, account, "pg_database_size(oid)")
		if size == "" {
			return 0, err
		}
		return strconv.ParseInt(size, 10, 64)
	}}
}

// lookUp selects one value from the row of an account's database in pg_database. It returns "" if there is no such database.
func (c *Cluster) lookUp(ctx context.Context, account Account, value string) (string, error) {
	conn, err := c.connectAsAdmin(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	found := conn.ExecParams(ctx, "SELECT "+value+" FROM pg_database WHERE datname = $1", [][]byte{[]byte(account.Name)}, nil, nil, nil).Read()
	if len(found.Rows) == 0 {
		return "", found.Err
	}
	return string(found.Rows[0][0]), found.Err
}
