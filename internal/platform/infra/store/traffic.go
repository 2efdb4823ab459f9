package store

import "context"

// Request is an answered request to an app.
type Request struct {
	EnvironmentKey
	// Position orders an address's requests. It is when the answer began, in nanoseconds since 1970.
	Position  int64  `db:"position"`
	StartedAt Time   `db:"started_at"`
	Millis    int64  `db:"millis"`
	Method    string `db:"method"`
	// Path is escaped and redacted, and has no query.
	Path   string `db:"path"`
	Status int    `db:"status"`
	// ByEdge is set if the app did not give the answer.
	ByEdge bool `db:"by_edge"`
}

// AddRequests stores requests to one environment, and drops its oldest beyond keep. It is safe to repeat.
func (q *Queries) AddRequests(ctx context.Context, requests []Request, keep int) error {
	if len(requests) == 0 {
		return nil
	}
	err := q.execRow(ctx, `
		INSERT INTO recent_requests (app_id, preview, position, started_at, millis, method, path, status, by_edge)
		VALUES (:app_id, :preview, :position, :started_at, :millis, :method, :path, :status, :by_edge)
		ON CONFLICT DO NOTHING`, requests)
	if err != nil {
		return err
	}
	return q.exec(ctx, `
		DELETE FROM recent_requests WHERE app_id = $1 AND preview = $2 AND position <= (
			SELECT position FROM recent_requests WHERE app_id = $1 AND preview = $2 ORDER BY position DESC LIMIT 1 OFFSET $3
		)`, requests[0].AppID, requests[0].Preview, keep)
}

// Requests lists those kept of an environment, in no order.
func (q *Queries) Requests(ctx context.Context, key EnvironmentKey) ([]Request, error) {
	return all[Request](ctx, q.read, `SELECT * FROM recent_requests WHERE app_id = $1 AND preview = $2`, key.AppID, key.Preview)
}

// TrafficMinute is what one server process saw of an environment in one minute.
type TrafficMinute struct {
	EnvironmentKey
	// Minute counts minutes since 1970.
	Minute int64 `db:"minute"`
	// Writer is new at each start of a server, so no process writes over another's counts.
	Writer   string `db:"writer"`
	Requests int    `db:"requests"`
	Errors   int    `db:"errors"`
	MemoryMB int    `db:"memory_mb"`
	// Latencies maps n to how many requests took from 2^(n/4) to 2^((n+1)/4) microseconds.
	Latencies JSON[map[int]int] `db:"latencies"`
}

// PutTrafficMinute replaces what its writer has stored of that minute.
func (q *Queries) PutTrafficMinute(ctx context.Context, minute TrafficMinute) error {
	return q.execRow(ctx, `
		INSERT INTO traffic_minutes (app_id, preview, minute, writer, requests, errors, memory_mb, latencies)
		VALUES (:app_id, :preview, :minute, :writer, :requests, :errors, :memory_mb, :latencies)
		ON CONFLICT (app_id, preview, minute, writer) DO UPDATE
		SET requests = excluded.requests, errors = excluded.errors, memory_mb = excluded.memory_mb, latencies = excluded.latencies`, minute)
}

// TrafficMinutes lists an environment's minutes from the first on, in no order.
func (q *Queries) TrafficMinutes(ctx context.Context, key EnvironmentKey, first int64) ([]TrafficMinute, error) {
	return all[TrafficMinute](ctx, q.read, `
		SELECT * FROM traffic_minutes WHERE app_id = $1 AND preview = $2 AND minute >= $3`, key.AppID, key.Preview, first)
}

// ExpireTrafficMinutes drops every minute before the first to keep.
func (q *Queries) ExpireTrafficMinutes(ctx context.Context, first int64) error {
	return q.exec(ctx, `DELETE FROM traffic_minutes WHERE minute < $1`, first)
}
