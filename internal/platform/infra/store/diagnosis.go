package store

import (
	"context"
	"time"

	"github.com/ghosty/ghosty/internal/problem"
)

// CountDiagnosis counts one diagnosis toward an app's day, in UTC, and returns how many that makes.
// It returns ErrNotFound, and counts nothing, if the app has had its allowance, which must be above zero.
func (q *Queries) CountDiagnosis(ctx context.Context, appID string, now Time, allowance int) (used int, err error) {
	return one[int](ctx, q.write, `
		INSERT INTO diagnosis_counts (app_id, day, used) VALUES ($1, $2, 1)
		ON CONFLICT (app_id) DO UPDATE
		SET used = CASE WHEN diagnosis_counts.day = excluded.day THEN diagnosis_counts.used + 1 ELSE 1 END, day = excluded.day
		WHERE diagnosis_counts.day <> excluded.day OR diagnosis_counts.used < $3
		RETURNING used`, appID, now.Time().Format(time.DateOnly), allowance)
}

// RefusedConfig is why the latest code that was sent for an app did not become a deploy.
type RefusedConfig struct {
	AppID string `db:"app_id"`
	problem.Problem
	RefusedAt Time `db:"refused_at"`
}

func (q *Queries) PutRefusedConfig(ctx context.Context, refused RefusedConfig) error {
	return q.execRow(ctx, `
		INSERT INTO refused_configs (app_id, problem, fix, line, refused_at) VALUES (:app_id, :cause, :next, :line, :refused_at)
		ON CONFLICT (app_id) DO UPDATE
		SET problem = excluded.problem, fix = excluded.fix, line = excluded.line, refused_at = excluded.refused_at`, refused)
}

func (q *Queries) RefusedConfig(ctx context.Context, appID string) (RefusedConfig, error) {
	return one[RefusedConfig](ctx, q.read, `SELECT app_id, problem AS cause, fix AS next, line, refused_at FROM refused_configs WHERE app_id = $1`, appID)
}

func (q *Queries) DeleteRefusedConfig(ctx context.Context, appID string) error {
	return q.exec(ctx, `DELETE FROM refused_configs WHERE app_id = $1`, appID)
}
