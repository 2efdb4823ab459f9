package store

import (
	"context"
	"time"
)

// TopicReport is a change to a server's report. The key is that server's name.
const TopicReport Topic = "report"

// Report is what one of several servers tells the others of the apps that it runs. A dead server's expires.
type Report struct {
	Server    string             `db:"server"`
	Sites     JSON[[]SiteReport] `db:"sites"`
	ExpiresAt Time               `db:"expires_at"`
}

// SiteReport is what a server has seen of one version.
type SiteReport struct {
	DeployID string `json:"deploy_id"`
	// AwakeSince is zero if the version is not running there.
	AwakeSince time.Time `json:"awake_since,omitzero"`
	Crashes    Crashes   `json:"crashes,omitzero"`
}

// Crashes is a version's record of ending by itself, or failing to start.
type Crashes struct {
	Last   *Failure  `json:"last"`
	At     time.Time `json:"at"`
	InARow int       `json:"in_a_row"`
}

// PutReport replaces a server's report.
func (q *Queries) PutReport(ctx context.Context, report Report) error {
	return q.execRow(ctx, `
		INSERT INTO server_reports (server, sites, expires_at) VALUES (:server, :sites, :expires_at)
		ON CONFLICT (server) DO UPDATE SET sites = excluded.sites, expires_at = excluded.expires_at`, report)
}

// OtherReports lists the reports of every server but one, unless they have expired.
func (q *Queries) OtherReports(ctx context.Context, server string) ([]Report, error) {
	return all[Report](ctx, q.read, `SELECT * FROM server_reports WHERE server <> $1 AND expires_at > $2`, server, Now())
}
