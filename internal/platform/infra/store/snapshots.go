package store

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// Snapshot is a copy of an app's live database. Its file is whole and durable before it has a row.
type Snapshot struct {
	ID     string             `db:"id"`
	AppID  string             `db:"app_id"`
	Kind   DatasetKind        `db:"kind"`
	Reason api.SnapshotReason `db:"reason"`
	// DeployID is set for one taken before a migration.
	DeployID  string `db:"deploy_id"`
	Bytes     int64  `db:"bytes"`
	CreatedAt Time   `db:"created_at"`
}

func (q *Queries) AddSnapshot(ctx context.Context, snapshot Snapshot) error {
	return q.execRow(ctx, `
		INSERT INTO snapshots (id, app_id, kind, reason, deploy_id, bytes, created_at)
		VALUES (:id, :app_id, :kind, :reason, :deploy_id, :bytes, :created_at)`, snapshot)
}

func (q *Queries) Snapshot(ctx context.Context, appID, id string) (Snapshot, error) {
	return one[Snapshot](ctx, q.read, `SELECT * FROM snapshots WHERE app_id = $1 AND id = $2`, appID, id)
}

// Snapshots lists an app's snapshots, newest first.
func (q *Queries) Snapshots(ctx context.Context, appID string) ([]Snapshot, error) {
	return all[Snapshot](ctx, q.read, `SELECT * FROM snapshots WHERE app_id = $1 ORDER BY created_at DESC, id`, appID)
}

func (q *Queries) DeleteSnapshot(ctx context.Context, id string) error {
	return q.exec(ctx, `DELETE FROM snapshots WHERE id = $1`, id)
}

func (q *Queries) DeleteSnapshots(ctx context.Context, appID string) error {
	return q.exec(ctx, `DELETE FROM snapshots WHERE app_id = $1`, appID)
}

// DatabasesDueForSnapshot lists the live databases that were there before a time, and have had no daily snapshot since.
func (q *Queries) DatabasesDueForSnapshot(ctx context.Context, since Time) ([]Dataset, error) {
	return all[Dataset](ctx, q.read, `
		SELECT d.* FROM datasets d JOIN apps a ON a.id = d.app_id
		WHERE a.deleted_at = 0 AND d.state = 'current' AND d.preview = '' AND d.person_id = '' AND d.kind <> 'files' AND d.changed_at < $1
			AND NOT EXISTS (SELECT 1 FROM snapshots s WHERE s.app_id = d.app_id AND s.kind = d.kind AND s.reason = 'daily' AND s.created_at >= $1)`,
		since)
}
