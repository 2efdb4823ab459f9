package store

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/release"
	"github.com/ghosty/ghosty/internal/problem"
)

// Deploy is one entry in the queue of an app's environment. It is pending until EndedAt is set.
type Deploy struct {
	ID    string `db:"id"`
	AppID string `db:"app_id"`
	// Number counts the app's deploys, previews included, from 1.
	Number    int64            `db:"number"`
	Preview   string           `db:"preview"`
	Kind      api.DeployKind   `db:"kind"`
	Status    api.DeployStatus `db:"status"`
	Commit    string           `db:"commit_id"`
	Message   string           `db:"message"`
	Email     string           `db:"email"`
	Assistant string           `db:"assistant"`

	ConfirmDataLoss bool `db:"confirm_data_loss"`
	CopyLiveData    bool `db:"copy_live_data"`
	// DataAt, unless zero, is the past moment whose live data is copied.
	DataAt Time `db:"data_at"`
	// Reapply lets the deploy bring back what a rollback or a restore undid.
	Reapply bool `db:"reapply"`

	// BuiltBy is the number of the deploy that made Build: this one, unless it is a rollback or a restart.
	BuiltBy int64          `db:"built_by"`
	Build   JSON[Build]    `db:"build"`
	Failure JSON[*Failure] `db:"failure"`
	Notes   JSON[[]string] `db:"notes"`

	WentLive   bool `db:"went_live"`
	LogRemoved bool `db:"log_removed"`
	CreatedAt  Time `db:"created_at"`
	EndedAt    Time `db:"ended_at"`

	// Holder is the server that works on it until LeaseUntil. Attempt counts the claims, and fences off earlier holders.
	Holder     string `db:"holder"`
	Attempt    int    `db:"attempt"`
	LeaseUntil Time   `db:"lease_until"`
}

// Build is what a deploy made of its commit. It is filled in as far as the deploy got.
type Build struct {
	Config  appconfig.Config `json:"config,omitzero"`
	Source  []SourceLayer    `json:"source,omitempty"`
	Release release.Release  `json:"release,omitzero"`
	// Secrets is the stamp of the secrets that the build got.
	Secrets string `json:"secrets,omitempty"`
	// PreviewWorkers is set for a preview that was asked to run the release's workers.
	PreviewWorkers bool `json:"preview_workers,omitempty"`
}

// SourceLayer holds the changes that bring the layers below it to a commit.
type SourceLayer struct {
	Name   string `json:"name"`
	Commit string `json:"commit"`
}

// Stage is where a deploy or a running app failed.
type Stage string

const (
	// StageQueue is a deploy that was held back or cancelled.
	StageQueue     Stage = "queue"
	StageConfig    Stage = "config"
	StagePlan      Stage = "plan"
	StageToolchain Stage = "toolchain"
	StageInstall   Stage = "install"
	StageBuild     Stage = "build"
	StageSecrets   Stage = "secrets"
	StageMigrate   Stage = "migrate"
	// StageStart is an app that exited before it was healthy, and StageRun one that exited after.
	StageStart  Stage = "start"
	StageListen Stage = "listen"
	StageHealth Stage = "health"
	StageRun    Stage = "run"
	// StageDisk is an app that was stopped because its data was filling the disk.
	StageDisk Stage = "disk"
	// StagePlatform is a fault of ours, not of the app.
	StagePlatform Stage = "platform"
)

// Reason tells apart the failures of one stage, where diagnosis must. Most have none.
type Reason string

const (
	// ReasonTimedOut is a command that was stopped at its time limit.
	ReasonTimedOut Reason = "timed_out"
	// ReasonNoDatabase is code that expects a database, with a config that asks for none.
	ReasonNoDatabase Reason = "no_database"
	// ReasonNotResponding is an app that was restarted because it hung.
	ReasonNotResponding Reason = "not_responding"
	// ReasonImage is a line of a Dockerfile that could not be carried out, as the cause says.
	ReasonImage Reason = "image"
	// ReasonNoFrontPage is a static site with no index.html.
	ReasonNoFrontPage Reason = "no_front_page"
	// ReasonStatementRefused is SQL that the database refused. The cause quotes both the statement and the answer.
	ReasonStatementRefused Reason = "statement_refused"
	// ReasonCancelled is a deploy that someone cancelled.
	ReasonCancelled Reason = "cancelled"
	// ReasonWouldReapply is a deploy that would bring back what a rollback or a restore undid.
	ReasonWouldReapply Reason = "would_reapply"
)

// Failure is the platform's own evidence of why something failed. It holds no secret.
type Failure struct {
	Stage  Stage  `json:"stage"`
	Reason Reason `json:"reason,omitempty"`
	problem.Problem
	// Worker names the worker that failed, if it was one.
	Worker string `json:"worker,omitempty"`

	ExitCode    int  `json:"exit_code,omitempty"`
	OutOfMemory bool `json:"out_of_memory,omitempty"`
	// HealthStatus is the last answer to the health check.
	HealthStatus int `json:"health_status,omitempty"`
	// Refused lists outbound connections that the policy blocked.
	Refused []string `json:"refused,omitempty"`
	// DataUnchanged is set for a migration that was undone whole.
	DataUnchanged bool `json:"data_unchanged,omitempty"`
	// Missing lists required secrets that are not set.
	Missing []string `json:"missing,omitempty"`
}

func (f *Failure) Error() string { return f.Cause }

// Withheld reports a deploy that was stopped on purpose, and so shows no fault in the app.
func (d Deploy) Withheld() bool {
	return d.Failure.V != nil && (d.Failure.V.Reason == ReasonWouldReapply || d.Failure.V.Reason == ReasonCancelled)
}

// AddDeploy stores a deploy under the app's next number, and returns it. Call it in a transaction.
func (q *Queries) AddDeploy(ctx context.Context, deploy Deploy) (Deploy, error) {
	// Touching the app's row makes PostgreSQL run two such transactions one after the other.
	if err := q.execOne(ctx, `UPDATE apps SET deleted_at = deleted_at WHERE id = $1`, deploy.AppID); err != nil {
		return deploy, err
	}
	last, err := one[int64](ctx, q.read, `SELECT COALESCE(MAX(number), 0) FROM deploys WHERE app_id = $1`, deploy.AppID)
	if err != nil {
		return deploy, err
	}
	deploy.Number = last + 1
	return deploy, q.insert(ctx, "deploys", deploy, `
		id, app_id, number, preview, kind, status, commit_id, message, email, assistant, confirm_data_loss, copy_live_data, data_at, reapply,
		built_by, build, failure, notes, went_live, created_at, ended_at, holder, attempt, lease_until`)
}

// Deploy finds one of an app's deploys.
func (q *Queries) Deploy(ctx context.Context, appID, id string) (Deploy, error) {
	return one[Deploy](ctx, q.read, `SELECT * FROM deploys WHERE id = $1 AND app_id = $2`, id, appID)
}

// NoBound stands for the newest end of a list of deploys.
const NoBound = int64(1) << 62

// Deploys lists an environment's deploys with numbers below a bound, newest first.
func (q *Queries) Deploys(ctx context.Context, appID, preview string, below int64, limit int) ([]Deploy, error) {
	return all[Deploy](ctx, q.read, `
		SELECT * FROM deploys WHERE app_id = $1 AND preview = $2 AND number < $3 ORDER BY number DESC LIMIT $4`,
		appID, preview, below, limit)
}

// LatestDeploy is an environment's newest deploy, whatever became of it.
func (q *Queries) LatestDeploy(ctx context.Context, appID, preview string) (Deploy, error) {
	return one[Deploy](ctx, q.read, `SELECT * FROM deploys WHERE app_id = $1 AND preview = $2 ORDER BY number DESC LIMIT 1`, appID, preview)
}

// NewestDeploy is the app's newest deploy, live or to a preview.
func (q *Queries) NewestDeploy(ctx context.Context, appID string) (Deploy, error) {
	return one[Deploy](ctx, q.read, `SELECT * FROM deploys WHERE app_id = $1 ORDER BY number DESC LIMIT 1`, appID)
}

// LiveBefore is the last deploy to serve the live app before the one with this number.
func (q *Queries) LiveBefore(ctx context.Context, appID string, number int64) (Deploy, error) {
	return one[Deploy](ctx, q.read, `
		SELECT * FROM deploys WHERE app_id = $1 AND preview = '' AND number < $2 AND went_live ORDER BY number DESC LIMIT 1`, appID, number)
}

// NewestLiveBuild is the last deploy of new code to serve the live app, even if it has been rolled back since.
func (q *Queries) NewestLiveBuild(ctx context.Context, appID string) (Deploy, error) {
	return one[Deploy](ctx, q.read, `
		SELECT * FROM deploys WHERE app_id = $1 AND preview = '' AND went_live AND built_by = number ORDER BY number DESC LIMIT 1`, appID)
}

// LastGoodDeploy is the version that a deploy's changes are measured from: the last to serve before it, in its preview
// or else the live app. One that went live passes over restarts and redeploys of its own code. One that did not is
// compared with what was serving, so that the same code shows as no change.
func (q *Queries) LastGoodDeploy(ctx context.Context, d Deploy) (Deploy, error) {
	return one[Deploy](ctx, q.read, `
		SELECT * FROM deploys WHERE app_id = $1 AND preview IN ($2, '') AND number < $3 AND went_live
			AND NOT ($4 AND (built_by = $5 OR preview = $2 AND commit_id = $6))
		ORDER BY preview DESC, number DESC LIMIT 1`, d.AppID, d.Preview, d.Number, d.WentLive, d.BuiltBy, d.Commit)
}

// RecentBuilds lists the app's latest deploys, in any environment, that got as far as laying out their source.
func (q *Queries) RecentBuilds(ctx context.Context, appID string, limit int) ([]Deploy, error) {
	return all[Deploy](ctx, q.read, `
		SELECT * FROM deploys WHERE app_id = $1 AND built_by = number ORDER BY number DESC LIMIT $2`, appID, limit)
}

// ReleasesToKeep lists the deploys that are serving, pending or running a command, and those of the releases that served the live app last.
func (q *Queries) ReleasesToKeep(ctx context.Context, appID string, releases int) ([]Deploy, error) {
	return q.ReleasesToKeepFrom(ctx, appID, releases, 0)
}

// ReleasesToKeepFrom is ReleasesToKeep without the releases that last served before a deploy's number, which spares it a long history.
func (q *Queries) ReleasesToKeepFrom(ctx context.Context, appID string, releases int, number int64) ([]Deploy, error) {
	return all[Deploy](ctx, q.read, `
		SELECT * FROM deploys WHERE app_id = $1 AND number IN (
			SELECT number FROM deploys WHERE app_id = $1 AND ended_at = 0
			UNION ALL SELECT d.number FROM environments e JOIN deploys d ON d.id = e.deploy_id WHERE e.app_id = $1
			UNION ALL SELECT d.number FROM commands c JOIN deploys d ON d.id = c.deploy_id WHERE c.app_id = $1 AND c.ended_at = 0
			UNION ALL SELECT number FROM (
				SELECT MAX(number) AS number FROM deploys WHERE app_id = $1 AND preview = '' AND went_live AND number >= $3
				GROUP BY built_by ORDER BY 1 DESC LIMIT $2
			) AS recent
		)`, appID, releases, number)
}

// ExpireDeployLogs marks the logs of all but an app's latest deploys as removed, and returns the ids of those it marked.
func (q *Queries) ExpireDeployLogs(ctx context.Context, appID string, keep int) ([]string, error) {
	return all[string](ctx, q.write, `
		UPDATE deploys SET log_removed = TRUE
		WHERE app_id = $1 AND NOT log_removed AND status <> 'live'
			AND number <= (SELECT MAX(number) FROM deploys WHERE app_id = $1) - $2
		RETURNING id`, appID, keep)
}
