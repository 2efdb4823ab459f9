package store

import "context"

// DatasetKind is sqlite, postgres or files.
type DatasetKind string

const (
	KindSQLite   DatasetKind = "sqlite"
	KindPostgres DatasetKind = "postgres"
	KindFiles    DatasetKind = "files"
)

// IsDatabase is false for a folder of files.
func (k DatasetKind) IsDatabase() bool { return k == KindSQLite || k == KindPostgres }

// DatasetState is a dataset's place in its life: loading, then current, then replaced.
type DatasetState string

const (
	DatasetLoading  DatasetState = "loading"
	DatasetCurrent  DatasetState = "current"
	DatasetReplaced DatasetState = "replaced"
	// DatasetPast is a copy of the live database as it once was, for queries. Its ChangedAt is when it was last used.
	DatasetPast DatasetState = "past"
)

// DataPlace says whose data it is: the live app's, a preview's, or that of one person's dev runs.
type DataPlace struct {
	EnvironmentKey
	PersonID string `db:"person_id"`
}

// Live reports whether it is the live app's.
func (p DataPlace) Live() bool { return p.Preview == "" && p.PersonID == "" }

// Dataset is one database or one files folder. A place has at most one current dataset of each kind.
type Dataset struct {
	// ID also names its volume, or its PostgreSQL database and role.
	ID string `db:"id"`
	DataPlace
	Kind  DatasetKind  `db:"kind"`
	State DatasetState `db:"state"`
	// Password is that of its PostgreSQL role, sealed.
	Password []byte `db:"sealed_password"`
	// Migrated is the digest of a set of migrations that it is known to have had, or empty.
	Migrated string `db:"migrations_digest"`
	// Copied says that it began as a copy, and so is never seeded.
	Copied bool         `db:"copied"`
	Undone JSON[Undone] `db:"undone"`
	// ChangedAt is when it entered its state.
	ChangedAt Time `db:"changed_at"`
	// HistoryStamp tells whether it has changed since it was last recorded, and HistoryProblem why it is not being.
	HistoryStamp   string `db:"history_stamp"`
	HistoryProblem string `db:"history_problem"`
}

func (q *Queries) AddDataset(ctx context.Context, dataset Dataset) error {
	return q.insert(ctx, "datasets", dataset, `id, app_id, preview, person_id, kind, state, sealed_password, migrations_digest, copied, changed_at`)
}

// CurrentDataset finds the dataset of a kind that a place uses.
func (q *Queries) CurrentDataset(ctx context.Context, place DataPlace, kind DatasetKind) (Dataset, error) {
	return one[Dataset](ctx, q.read, `
		SELECT * FROM datasets WHERE app_id = $1 AND preview = $2 AND person_id = $3 AND kind = $4 AND state = 'current'`,
		place.AppID, place.Preview, place.PersonID, kind)
}

// Datasets lists one app's datasets in every state, or every app's if appID is empty.
func (q *Queries) Datasets(ctx context.Context, appID string) ([]Dataset, error) {
	if appID == "" {
		return all[Dataset](ctx, q.read, `SELECT * FROM datasets ORDER BY id`)
	}
	return all[Dataset](ctx, q.read, `SELECT * FROM datasets WHERE app_id = $1 ORDER BY id`, appID)
}

// MakeDatasetCurrent puts a loaded dataset in the place of the current one, if any, as of its ChangedAt. Call it in a transaction.
func (q *Queries) MakeDatasetCurrent(ctx context.Context, dataset Dataset) error {
	err := q.exec(ctx, `
		UPDATE datasets SET state = 'replaced', changed_at = $5
		WHERE app_id = $1 AND preview = $2 AND person_id = $3 AND kind = $4 AND state = 'current'`,
		dataset.AppID, dataset.Preview, dataset.PersonID, dataset.Kind, dataset.ChangedAt)
	if err != nil {
		return err
	}
	return q.execOne(ctx, `UPDATE datasets SET state = 'current', changed_at = $2 WHERE id = $1`, dataset.ID, dataset.ChangedAt)
}

func (q *Queries) SetDatasetMigrated(ctx context.Context, id, digest string) error {
	return q.exec(ctx, `UPDATE datasets SET migrations_digest = $2 WHERE id = $1`, id, digest)
}

func (q *Queries) Dataset(ctx context.Context, id string) (Dataset, error) {
	return one[Dataset](ctx, q.read, `SELECT * FROM datasets WHERE id = $1`, id)
}

// LiveDatasets lists the current datasets of every live app, the databases first.
func (q *Queries) LiveDatasets(ctx context.Context) ([]Dataset, error) {
	return all[Dataset](ctx, q.read, `
		SELECT d.* FROM datasets d JOIN apps a ON a.id = d.app_id
		WHERE a.deleted_at = 0 AND d.state = 'current' AND d.preview = '' AND d.person_id = '' ORDER BY d.kind DESC, d.id`)
}

func (q *Queries) SetHistoryStamp(ctx context.Context, id, stamp string) error {
	return q.exec(ctx, `UPDATE datasets SET history_stamp = $2 WHERE id = $1`, id, stamp)
}

func (q *Queries) SetHistoryProblem(ctx context.Context, id, problem string) error {
	return q.exec(ctx, `UPDATE datasets SET history_problem = $2 WHERE id = $1`, id, problem)
}

// KeepPastDataset marks a copy of the past as whole, and says when it was last used.
func (q *Queries) KeepPastDataset(ctx context.Context, id string, used Time) error {
	return q.execOne(ctx, `UPDATE datasets SET state = 'past', changed_at = $2 WHERE id = $1`, id, used)
}

// PastDatasets lists the copies of the past that have not been used after a time.
func (q *Queries) PastDatasets(ctx context.Context, idleSince Time) ([]Dataset, error) {
	return all[Dataset](ctx, q.read, `SELECT * FROM datasets WHERE state = 'past' AND changed_at <= $1`, idleSince)
}

func (q *Queries) DeleteDataset(ctx context.Context, id string) error {
	return q.exec(ctx, `DELETE FROM datasets WHERE id = $1`, id)
}

// UnusedDatasets lists one app's datasets, or every app's, that nothing will use again: those that were replaced,
// were still loading at a given time, or belong to a preview or an app that is gone. A deleted app's live files are not among them.
func (q *Queries) UnusedDatasets(ctx context.Context, appID string, loadingSince Time) ([]Dataset, error) {
	const unused = `
		SELECT d.* FROM datasets d
		WHERE (d.state = 'replaced' OR d.state = 'loading' AND d.changed_at < $1
			OR d.state = 'current' AND (d.kind <> 'files' OR d.preview <> '')
				AND NOT EXISTS (SELECT 1 FROM environments e WHERE e.app_id = d.app_id AND e.preview = d.preview))`
	if appID == "" {
		return all[Dataset](ctx, q.read, unused, loadingSince)
	}
	return all[Dataset](ctx, q.read, unused+` AND d.app_id = $2`, loadingSince, appID)
}

// HoldsLiveData reports whether an environment is the live app, or a preview with a copy of any of its data.
func (q *Queries) HoldsLiveData(ctx context.Context, key EnvironmentKey) (bool, error) {
	copied, err := one[bool](ctx, q.read, `SELECT EXISTS (SELECT 1 FROM datasets WHERE app_id = $1 AND preview = $2 AND copied)`, key.AppID, key.Preview)
	return key.Preview == "" || copied, err
}
