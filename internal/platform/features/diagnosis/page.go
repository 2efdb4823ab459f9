package diagnosis

import (
	"context"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/diagnosis/rules"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// answerTime is under the minute that assistants allow a tool.
const answerTime = 50 * time.Second

// Pages knows how an app fares in a browser.
type Pages interface {
	Examine(ctx context.Context, call *ops.Call, site *routing.Site) (store.PageFinding, error)
	Reported(ctx context.Context, call *ops.Call, site *routing.Site, since time.Time) (errors []api.PageError, signedIn bool, err error)
}

// gatherPage looks at the page of an app whose server is well, with what is left of the time since the diagnosis began.
func (s *Service) gatherPage(ctx context.Context, call *ops.Call, facts *rules.Facts, began time.Time) (err error) {
	site := s.Sites.Find(call.App.ID, facts.Preview)
	if site == nil || facts.Failure != nil || facts.FailedRequest != nil || facts.Unexamined {
		return nil
	}
	page := &facts.Page
	if page.Reported, page.ReportedSignedIn, err = s.Pages.Reported(ctx, call, site, time.Now().Add(-lately)); err != nil {
		return err
	}
	openedAt := time.Now()
	limited, cancel := context.WithDeadline(ctx, began.Add(answerTime))
	defer cancel()
	if page.PageFinding, err = s.Pages.Examine(limited, call, site); err == nil && len(page.Failed) > 0 {
		page.Output, err = s.readOutput(ctx, facts, logs.Query{Since: openedAt})
	}
	return err
}
