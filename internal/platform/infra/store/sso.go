package store

import "context"

// SSOProvider is the server's one OpenID Connect provider.
type SSOProvider struct {
	Label    string `db:"label"`
	Issuer   string `db:"issuer"`
	ClientID string `db:"client_id"`
	// SealedSecret is the client's secret, encrypted.
	SealedSecret []byte `db:"sealed_secret"`
}

// SSOProvider returns ErrNotFound while single sign-on is off.
func (q *Queries) SSOProvider(ctx context.Context) (SSOProvider, error) {
	return one[SSOProvider](ctx, q.read, `SELECT label, issuer, client_id, sealed_secret FROM sso_provider`)
}

func (q *Queries) SaveSSOProvider(ctx context.Context, provider SSOProvider) error {
	return q.execRow(ctx, `
		INSERT INTO sso_provider (id, label, issuer, client_id, sealed_secret) VALUES (1, :label, :issuer, :client_id, :sealed_secret)
		ON CONFLICT (id) DO UPDATE SET label = excluded.label, issuer = excluded.issuer, client_id = excluded.client_id,
			sealed_secret = excluded.sealed_secret`, provider)
}

func (q *Queries) DeleteSSOProvider(ctx context.Context) error {
	return q.exec(ctx, `DELETE FROM sso_provider`)
}
