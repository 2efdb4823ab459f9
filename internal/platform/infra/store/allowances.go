package store

import "context"

// DiskAllowanceMB returns what an admin set for an app, or zero. It returns ErrNotFound for an id that is no app's.
func (q *Queries) DiskAllowanceMB(ctx context.Context, appID string) (int64, error) {
	return one[int64](ctx, q.read, `
		SELECT COALESCE(d.megabytes, 0) FROM apps a LEFT JOIN disk_allowances d ON d.app_id = a.id WHERE a.id = $1`, appID)
}

// SetDiskAllowanceMB replaces an app's allowance.
func (q *Queries) SetDiskAllowanceMB(ctx context.Context, appID string, megabytes int64) error {
	return q.exec(ctx, `
		INSERT INTO disk_allowances (app_id, megabytes) VALUES ($1, $2)
		ON CONFLICT (app_id) DO UPDATE SET megabytes = excluded.megabytes`, appID, megabytes)
}
