package postgres

import (
	"context"
	"encoding/binary"

	"github.com/ghosty/ghosty/internal/platform/features/data/task"
)

// control is what a cluster's pg_control file says, which can be read while the cluster is stopped.
type control struct {
	// system is the identifier that initdb chose. Copies of the files share it.
	system   uint64
	shutDown bool
	// nextTransaction is the id of the next one, as of the latest checkpoint.
	nextTransaction uint64
}

// readControl returns the zero value for a volume that has no cluster yet.
func (c *Cluster) readControl(ctx context.Context, account Account) (control, error) {
	// These offsets in ControlFileData, and the value of DB_SHUTDOWNED, are from PostgreSQL's catalog/pg_control.h.
	const systemAt, stateAt, nextTransactionAt, shutDown = 0, 16, 64, 1
	file, err := c.read(ctx, account, task.ClusterData+"/global/pg_control")
	if len(file) < nextTransactionAt+8 {
		return control{}, err
	}
	order := binary.NativeEndian
	return control{order.Uint64(file[systemAt:]), order.Uint32(file[stateAt:]) == shutDown, order.Uint64(file[nextTransactionAt:])}, nil
}
