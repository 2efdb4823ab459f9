package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ghosty/ghosty/internal/problem"
)

// Undone is what restores have taken from an app's database.
type Undone struct {
	// Checksums are those of the migrations that were undone.
	Checksums []string `json:"checksums,omitempty"`
	// Columns were there for the code of Commit, and are not now. RollbackTo is the deploy that ran without them, if any did.
	Columns    []string `json:"columns,omitempty"`
	Commit     string   `json:"commit,omitempty"`
	RollbackTo string   `json:"rollback_to,omitempty"`
}

// MissingFor lists the columns that a deploy's code had, and has lost.
func (u Undone) MissingFor(deploy Deploy) []string {
	if deploy.Commit != u.Commit {
		return nil
	}
	return u.Columns
}

// Problem describes code that runs without the Columns.
func (u Undone) Problem() problem.Problem {
	named := strings.Join(u.Columns[:min(len(u.Columns), 5)], ", ")
	if len(u.Columns) > 5 {
		named += " and more"
	}
	next := "To apply the migrations again, run `ghosty redeploy --reapply`."
	if u.RollbackTo != "" {
		next = fmt.Sprintf("Run `ghosty rollback %s` (the tool rollback_app) to put back the code of that time. %s", u.RollbackTo, next)
	}
	return problem.Problem{Cause: fmt.Sprintf("The restored database is older than the live code, which fails wherever it uses %s.", named), Next: next}
}

func (q *Queries) SetDatasetUndone(ctx context.Context, id string, undone Undone) error {
	return q.exec(ctx, `UPDATE datasets SET undone = $1 WHERE id = $2`, AsJSON(undone), id)
}

// LiveAt finds the deploy that the live app served at a moment.
func (q *Queries) LiveAt(ctx context.Context, appID string, at Time) (Deploy, error) {
	return one[Deploy](ctx, q.read, `
		SELECT * FROM deploys WHERE app_id = $1 AND preview = '' AND went_live AND ended_at <= $2 ORDER BY number DESC LIMIT 1`, appID, at)
}

// MissingForLiveCode is nil unless a restore has left the live code without columns that it had.
func (q *Queries) MissingForLiveCode(ctx context.Context, appID string) (*Undone, error) {
	live, err := q.LiveAt(ctx, appID, Now())
	var database Dataset
	if err == nil {
		database, err = q.CurrentDataset(ctx, DataPlace{EnvironmentKey: EnvironmentKey{AppID: appID}}, cmp.Or(DatasetKind(live.Build.V.Config.Database), KindFiles))
	}
	switch {
	case errors.Is(err, ErrNotFound):
		return nil, nil
	case err != nil || len(database.Undone.V.MissingFor(live)) == 0:
		return nil, err
	}
	return &database.Undone.V, nil
}
