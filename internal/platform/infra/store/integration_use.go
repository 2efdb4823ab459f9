package store

import "context"

// UseKey names one day of one app's use of an integration. Previews and dev count apart from the live app.
type UseKey struct {
	IntegrationID string `db:"integration_id"`
	AppID         string `db:"app_id"`
	Testing       bool   `db:"testing"`
	Day           int64  `db:"day"`
}

// Use is what was done with an integration.
type Use struct {
	Calls        int64 `db:"calls"`
	Errors       int64 `db:"errors"`
	InputTokens  int64 `db:"input_tokens"`
	OutputTokens int64 `db:"output_tokens"`
}

// Plus returns the sum of two.
func (u Use) Plus(more Use) Use {
	return Use{u.Calls + more.Calls, u.Errors + more.Errors, u.InputTokens + more.InputTokens, u.OutputTokens + more.OutputTokens}
}

func (q *Queries) AddUse(ctx context.Context, key UseKey, use Use) error {
	return q.execRow(ctx, `
		INSERT INTO integration_use (integration_id, app_id, testing, day, calls, errors, input_tokens, output_tokens)
		VALUES (:integration_id, :app_id, :testing, :day, :calls, :errors, :input_tokens, :output_tokens)
		ON CONFLICT (integration_id, app_id, testing, day) DO UPDATE
		SET calls = integration_use.calls + excluded.calls, errors = integration_use.errors + excluded.errors,
			input_tokens = integration_use.input_tokens + excluded.input_tokens, output_tokens = integration_use.output_tokens + excluded.output_tokens`,
		struct {
			UseKey
			Use
		}{key, use})
}

// CallsMade counts those that every server has stored.
func (q *Queries) CallsMade(ctx context.Context, key UseKey) (int64, error) {
	return one[int64](ctx, q.read, `
		SELECT COALESCE(MAX(calls), 0) FROM integration_use WHERE integration_id = $1 AND app_id = $2 AND testing = $3 AND day = $4`,
		key.IntegrationID, key.AppID, key.Testing, key.Day)
}

// AppUse is one app's use of an integration over several days.
type AppUse struct {
	Use
	App        string `db:"app"`
	Testing    bool   `db:"testing"`
	CallsToday int64  `db:"calls_today"`
}

// UseByApp sums the days from since to today.
func (q *Queries) UseByApp(ctx context.Context, workspaceID, integrationID string, since, today int64) ([]AppUse, error) {
	return all[AppUse](ctx, q.read, `
		SELECT a.name AS app, u.testing, CAST(SUM(CASE WHEN u.day = $4 THEN u.calls ELSE 0 END) AS BIGINT) AS calls_today,
			CAST(SUM(u.calls) AS BIGINT) AS calls, CAST(SUM(u.errors) AS BIGINT) AS errors,
			CAST(SUM(u.input_tokens) AS BIGINT) AS input_tokens, CAST(SUM(u.output_tokens) AS BIGINT) AS output_tokens
		FROM integration_use u JOIN apps a ON a.id = u.app_id
		WHERE a.workspace_id = $1 AND u.integration_id = $2 AND u.day >= $3 GROUP BY a.name, u.testing ORDER BY a.name, u.testing`,
		workspaceID, integrationID, since, today)
}

func (q *Queries) PruneUse(ctx context.Context, beforeDay int64) error {
	return q.exec(ctx, `DELETE FROM integration_use WHERE day < $1`, beforeDay)
}
