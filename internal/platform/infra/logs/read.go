package logs

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/clip"
	"github.com/ghosty/ghosty/internal/redact"
)

// Query picks lines of a stream.
type Query struct {
	api.Paging
	// Since leaves out earlier lines.
	Since time.Time
	// Until, with no cursor, ends the page before the lines of that time.
	Until time.Time
	// Grep keeps only the lines whose text contains it: in any letter case, or, several times faster, in its own with MatchCase.
	Grep      string
	MatchCase bool
}

// Start is the cursor of a stream's first line.
const Start = "start"

const (
	defaultPage  = 64 << 10
	smallestPage = 256
	largestPage  = 1 << 20

	// A cursor is one of these and an offset.
	after, before = "a", "b"
)

// Read returns one page. A stream that was never written is empty.
func (s *Store) Read(ctx context.Context, stream Stream, query Query) (api.LogPage, error) {
	direction, offset, err := parseCursor(query.Cursor)
	if err != nil {
		return api.LogPage{}, err
	}
	j := s.acquire(stream)
	defer s.release(stream, j)
	segments, err := j.snapshot()
	if err != nil {
		return api.LogPage{}, fmt.Errorf("open log: %w", err)
	}
	var first, end int64
	if len(segments) > 0 {
		first, end = segments[0].start, segments[len(segments)-1].end
	}
	lines := newScanner(ctx, segments, query)
	if !query.Since.IsZero() {
		first = lines.seek(query.Since)
	}

	if !query.Until.IsZero() && query.Cursor == "" {
		offset = lines.seek(query.Until)
	}

	var redactor *redact.Redactor
	if s.redactors != nil {
		if redactor, err = s.redactors(ctx, stream.App); err != nil {
			return api.LogPage{}, fmt.Errorf("load secrets to redact: %w", err)
		}
	}
	show := func(next line) (string, bool) {
		stamp, text := string(next.stored[:textStart]), string(next.stored[textStart:len(next.stored)-1])
		if !stream.showsTimes() {
			stamp = ""
		}
		// A search must not match inside a secret, or it could spell one out.
		shown := redactor.String(text)
		return stamp + shown, shown == text || strings.Contains(strings.ToLower(shown), strings.ToLower(query.Grep))
	}

	page := api.LogPage{NextCursor: cursor(after, end)}
	var leftOut *line
	if direction == after {
		if offset > end {
			offset = 0 // The stream was removed and has begun again.
		}
		offset = max(offset, first)
		if page.Lines, leftOut = fill(lines.forward(offset), show, query.MaxBytes); leftOut != nil {
			page.NextCursor, page.More = cursor(after, leftOut.offset), true
		}
		if offset > first {
			page.OlderCursor = cursor(before, offset)
		}
	} else {
		if page.Lines, leftOut = fill(lines.backward(first, offset), show, query.MaxBytes); leftOut != nil {
			page.OlderCursor = cursor(before, leftOut.end())
		}
		slices.Reverse(page.Lines)
		if offset < end {
			page.NextCursor, page.More = cursor(after, offset), true
		}
	}
	if lines.err != nil {
		return api.LogPage{}, fmt.Errorf("read log: %w", lines.err)
	}
	return page, nil
}

// fill takes lines while their JSON fits in a page, and also returns the first that did not.
// A line too long for a page of its own is cut, so that paging always moves on.
func fill(lines iter.Seq[line], show func(line) (text string, wanted bool), room int) ([]string, *line) {
	if room <= 0 {
		room = defaultPage
	}
	room = min(max(room, smallestPage), largestPage) - len("[]")
	texts := []string{}
	for next := range lines {
		text, wanted := show(next)
		if !wanted {
			continue
		}
		if len(texts) == 0 && jsonSize(text) > room {
			for jsonSize(text+cutMark) > room {
				text = clip.To(text, len(text)*7/8)
			}
			text += cutMark
		}
		if room -= jsonSize(text); room < 0 {
			return texts, &next
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// jsonSize counts the comma that follows.
func jsonSize(text string) int {
	encoded, _ := json.Marshal(text)
	return len(encoded) + 1
}

func cursor(direction string, offset int64) string { return direction + strconv.FormatInt(offset, 10) }

func parseCursor(text string) (direction string, offset int64, err error) {
	switch text {
	case "":
		return before, math.MaxInt64, nil
	case Start:
		return after, 0, nil
	}
	direction = text[:1]
	offset, err = strconv.ParseInt(text[1:], 10, 64)
	if err != nil || offset < 0 || direction != after && direction != before {
		return "", 0, api.Errorf(api.CodeInvalidInput, "That cursor does not belong to a log.").
			Then("Pass the next_cursor or older_cursor of an earlier page, the word start, or none for the latest lines.")
	}
	return direction, offset, nil
}
