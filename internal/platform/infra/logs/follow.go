package logs

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
)

// Follow is Read, except that with nothing new after the cursor it waits for a line, until the wait is over or stop is closed.
func (s *Store) Follow(ctx context.Context, stream Stream, query Query, wait time.Duration, stop <-chan struct{}) (api.LogPage, error) {
	for timeout := time.After(wait); ; {
		changed := s.Changed(stream)
		page, err := s.Read(ctx, stream, query)
		if err != nil || len(page.Lines) > 0 || page.More || query.Cursor == "" {
			return page, err
		}
		select {
		case <-changed:
			query.Cursor = page.NextCursor
		case <-timeout:
			return page, nil
		case <-stop:
			return page, nil
		case <-ctx.Done():
			return page, ctx.Err()
		}
	}
}

// ParseSince reads an age or a time. It returns the zero time for neither.
func ParseSince(text string, now time.Time) (time.Time, error) {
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
