package store

import "context"

// Secret is one of an app's secrets. Its value is sealed, bound to the app and the name.
type Secret struct {
	AppID  string `db:"app_id"`
	Name   string `db:"name"`
	EnvVar string `db:"env_var"`
	// Target lists where it is used, separated by commas.
	Target    string `db:"target"`
	Sealed    []byte `db:"sealed_value"`
	UpdatedAt Time   `db:"updated_at"`
}

func (q *Queries) PutSecret(ctx context.Context, secret Secret) error {
	return q.execRow(ctx, `
		INSERT INTO secrets (app_id, name, env_var, target, sealed_value, updated_at)
		VALUES (:app_id, :name, :env_var, :target, :sealed_value, :updated_at)
		ON CONFLICT (app_id, name) DO UPDATE
		SET env_var = excluded.env_var, target = excluded.target, sealed_value = excluded.sealed_value, updated_at = excluded.updated_at`, secret)
}

// Secrets lists an app's secrets by name.
func (q *Queries) Secrets(ctx context.Context, appID string) ([]Secret, error) {
	return all[Secret](ctx, q.read, `SELECT * FROM secrets WHERE app_id = $1 ORDER BY name`, appID)
}

// DeleteSecret takes the name in any letter case, and returns the secret it deleted.
func (q *Queries) DeleteSecret(ctx context.Context, appID, name string) (Secret, error) {
	return one[Secret](ctx, q.write, `DELETE FROM secrets WHERE app_id = $1 AND LOWER(name) = LOWER($2) RETURNING *`, appID, name)
}
