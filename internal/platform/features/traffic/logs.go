package traffic

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const maxWaitSeconds = 30

func (s *Service) getAppLogs(ctx context.Context, call *ops.Call, in api.AppLogsInput) (api.LogPage, error) {
	if _, err := s.findSite(call, in.Preview); err != nil && in.Preview != "" {
		return api.LogPage{}, err
	}
	since, err := parseSince(in.Since, time.Now())
	if err != nil {
		return api.LogPage{}, err
	}
	stream := logs.Output(call.App.ID, in.Preview)
	query := logs.Query{Paging: in.Paging, Since: since, Grep: in.Grep}
	patience := time.NewTimer(time.Duration(ops.Amount(in.WaitSeconds, 0, maxWaitSeconds)) * time.Second)
	defer patience.Stop()
	for {
		changed := s.Logs.Changed(stream)
		page, err := s.Logs.Read(ctx, stream, query)
		if err != nil || len(page.Lines) > 0 || page.More || in.Cursor == "" {
			return page, err
		}
		select {
		case <-changed:
			query.Cursor = page.NextCursor
		case <-patience.C:
			return page, nil
		case <-call.Stopping:
			return page, nil
		case <-ctx.Done():
			return page, ctx.Err()
		}
	}
}

// parseSince reads an age or a time. It returns the zero time for neither.
func parseSince(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return time.Time{}, nil
	}
	age := strings.ToLower(text)
	if days, err := strconv.ParseUint(strings.TrimSuffix(age, "d"), 10, 16); err == nil && strings.HasSuffix(age, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	if duration, err := time.ParseDuration(age); err == nil {
		return now.Add(-duration.Abs()), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return at, nil
		}
	}
	return time.Time{}, api.Errorf(api.CodeInvalidInput, "The value of since is not an age or a time.").
		Then("Give an age such as 10m, 2h or 3d, or a time such as 2026-01-31T09:00:00Z.")
}
