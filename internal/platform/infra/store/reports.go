package store

import (
	"context"
	"time"
)

// TopicReport is a change to a server's report. The key is that server's name.
const TopicReport Topic = "report"

// Report is what a server tells the others, and its own next run, of the apps that it runs. A dead server's expires.
type Report struct {
	Server    string             `db:"server"`
	Sites     JSON[[]SiteReport] `db:"sites"`
	ExpiresAt Time               `db:"expires_at"`
}

// SiteReport is what a server has seen of one process of a version.
type SiteReport struct {
	DeployID string `json:"deploy_id"`
	// Worker is empty for the web process.
	Worker string `json:"worker,omitempty"`
	// AwakeSince is zero if the version is not running there.
	AwakeSince time.Time `json:"awake_since,omitzero"`
	Crashes    Crashes   `json:"crashes,omitzero"`
	// Resume is set if the version should be running, and Scheduler names a library that it runs timed jobs with.
	Resume    bool   `json:"resume,omitempty"`
	Scheduler string `json:"scheduler,omitempty"`
}

// Key tells a process from all others. The web process's is its deploy's id.
func (r SiteReport) Key() string {
	if r.Worker == "" {
		return r.DeployID
	}
	return r.DeployID + " " + r.Worker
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

// Reports lists every server's report, expired or not.
func (q *Queries) Reports(ctx context.Context) ([]Report, error) {
	return all[Report](ctx, q.read, `SELECT * FROM server_reports`)
}

// DeleteReport removes a report, unless its server has replaced it since it was read.
func (q *Queries) DeleteReport(ctx context.Context, report Report) error {
	return q.exec(ctx, `DELETE FROM server_reports WHERE server = $1 AND expires_at = $2`, report.Server, report.ExpiresAt)
}
