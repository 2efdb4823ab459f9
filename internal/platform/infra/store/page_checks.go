package store

import (
	"context"
	"encoding/base64"

	"github.com/ghosty/ghosty/api"
)

// PageFinding is what a page check concluded. It holds no secret.
type PageFinding struct {
	State api.PageState `json:"state"`
	// Cause is a sentence in the platform's own words, for a page that is broken or was not checked.
	Cause  string              `json:"cause,omitempty"`
	Errors []api.PageError     `json:"errors,omitempty"`
	Failed []api.FailedRequest `json:"failed,omitempty"`
	// Before is the state of the version before.
	Before api.PageState `json:"before,omitempty"`
}

// PageCheck is the check that followed a deploy.
type PageCheck struct {
	Finding       JSON[PageFinding] `db:"finding"`
	HasScreenshot bool              `db:"has_screenshot"`
	CreatedAt     Time              `db:"created_at"`
}

// StartPageCheck records that a deploy's page is being checked, and forgets all but the app's latest checks and those of what it serves.
func (q *Queries) StartPageCheck(ctx context.Context, deploy Deploy, keep int) error {
	err := q.exec(ctx, `INSERT INTO page_checks (deploy_id, app_id, finding, created_at) VALUES ($1, $2, $3, $4)`,
		deploy.ID, deploy.AppID, AsJSON(PageFinding{State: api.PageChecking}), Now())
	if err != nil {
		return err
	}
	return q.exec(ctx, `
		DELETE FROM page_checks WHERE app_id = $1
			AND deploy_id NOT IN (SELECT deploy_id FROM page_checks WHERE app_id = $1 ORDER BY created_at DESC LIMIT $2)
			AND NOT EXISTS (SELECT 1 FROM environments e WHERE e.app_id = $1 AND e.deploy_id = page_checks.deploy_id)`, deploy.AppID, keep)
}

func (q *Queries) FinishPageCheck(ctx context.Context, deployID string, finding PageFinding, screenshot []byte) error {
	return q.exec(ctx, `UPDATE page_checks SET finding = $2, screenshot = $3 WHERE deploy_id = $1`, deployID, AsJSON(finding), base64.StdEncoding.EncodeToString(screenshot))
}

func (q *Queries) PageCheck(ctx context.Context, deployID string) (PageCheck, error) {
	return one[PageCheck](ctx, q.read, `
		SELECT finding, screenshot <> '' AS has_screenshot, created_at FROM page_checks WHERE deploy_id = $1`, deployID)
}

func (q *Queries) Screenshot(ctx context.Context, appID, deployID string) ([]byte, error) {
	encoded, err := one[string](ctx, q.read, `SELECT screenshot FROM page_checks WHERE app_id = $1 AND deploy_id = $2 AND screenshot <> ''`, appID, deployID)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(encoded)
}

func (q *Queries) DeletePageChecks(ctx context.Context, appID string) error {
	return q.exec(ctx, `DELETE FROM page_checks WHERE app_id = $1`, appID)
}
