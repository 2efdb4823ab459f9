package store

import "context"

// Domain is an app's claim to a host name outside the server's own domain.
type Domain struct {
	AppID string `db:"app_id"`
	Host  string `db:"host"`
	// Proof is the text that DNS must hold.
	Proof     string `db:"proof"`
	CreatedAt Time   `db:"created_at"`
	// VerifiedAt is set while the domain is served, and MissingSince if its proof has gone from DNS meanwhile.
	VerifiedAt   Time `db:"verified_at"`
	MissingSince Time `db:"missing_since"`
}

// ClaimDomain stores a claim, unless the app has made it before.
func (q *Queries) ClaimDomain(ctx context.Context, domain Domain) error {
	return q.execRow(ctx, `
		INSERT INTO domains (app_id, host, proof, created_at, verified_at, missing_since) VALUES (:app_id, :host, :proof, :created_at, 0, 0)
		ON CONFLICT DO NOTHING`, domain)
}

func (q *Queries) Domain(ctx context.Context, appID, host string) (Domain, error) {
	return one[Domain](ctx, q.read, `SELECT * FROM domains WHERE app_id = $1 AND host = $2`, appID, host)
}

func (q *Queries) Domains(ctx context.Context, appID string) ([]Domain, error) {
	return all[Domain](ctx, q.read, `SELECT * FROM domains WHERE app_id = $1 ORDER BY host`, appID)
}

const domainsOfLivingApps = `SELECT d.* FROM domains d JOIN apps a ON a.id = d.app_id WHERE a.deleted_at = 0`

// AllDomains lists those of every app.
func (q *Queries) AllDomains(ctx context.Context) ([]Domain, error) {
	return all[Domain](ctx, q.read, domainsOfLivingApps)
}

// VerifiedDomains lists those of one app, or of every app if appID is empty.
func (q *Queries) VerifiedDomains(ctx context.Context, appID string) ([]Domain, error) {
	if appID == "" {
		return all[Domain](ctx, q.read, domainsOfLivingApps+` AND d.verified_at <> 0`)
	}
	return all[Domain](ctx, q.read, domainsOfLivingApps+` AND d.verified_at <> 0 AND d.app_id = $1`, appID)
}

// UnverifiedDomains lists the open claims made after a time.
func (q *Queries) UnverifiedDomains(ctx context.Context, since Time) ([]Domain, error) {
	return all[Domain](ctx, q.read, domainsOfLivingApps+` AND d.verified_at = 0 AND d.created_at > $1`, since)
}

// VerifyDomain gives a host to an app, and drops the claim of any app that had it. Call it in a transaction.
func (q *Queries) VerifyDomain(ctx context.Context, domain Domain) error {
	if err := q.exec(ctx, `DELETE FROM domains WHERE host = $1 AND app_id <> $2 AND verified_at <> 0`, domain.Host, domain.AppID); err != nil {
		return err
	}
	return q.execOne(ctx, `UPDATE domains SET verified_at = $4, missing_since = 0 WHERE host = $1 AND app_id = $2 AND proof = $3`,
		domain.Host, domain.AppID, domain.Proof, Now())
}

func (q *Queries) NoteMissingProof(ctx context.Context, domain Domain, since Time) error {
	return q.exec(ctx, `UPDATE domains SET missing_since = $3 WHERE app_id = $1 AND host = $2 AND verified_at <> 0`, domain.AppID, domain.Host, since)
}

// UnverifyDomain returns ErrNotFound if the proof has come back since the domain was read, or another server was first.
func (q *Queries) UnverifyDomain(ctx context.Context, domain Domain) error {
	return q.execOne(ctx, `
		UPDATE domains SET verified_at = 0, missing_since = 0 WHERE app_id = $1 AND host = $2 AND missing_since = $3`,
		domain.AppID, domain.Host, domain.MissingSince)
}

func (q *Queries) RemoveDomain(ctx context.Context, appID, host string) error {
	return q.execOne(ctx, `DELETE FROM domains WHERE app_id = $1 AND host = $2`, appID, host)
}
