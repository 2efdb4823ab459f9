package traffic

import (
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/redact"
)

const secret = "sk-0123456789"

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

func TestMinutesCountRequestsErrorsAndLatency(t *testing.T) {
	var m minutes
	for i := 1; i <= 100; i++ {
		m.count(noon, http.StatusNotFound+i, time.Duration(i)*time.Millisecond)
	}
	m.noteMemory(noon.Add(2*time.Minute), 40<<20)

	series := m.series(noon.Add(3*time.Minute), 5)
	busy := series[1]
	if !busy.Time.Equal(noon) || busy.Requests != 100 || busy.Errors != 5 || math.Abs(busy.MedianMS-50) > 5 || math.Abs(busy.P95MS-95) > 9.5 {
		t.Errorf("got %+v", busy)
	}
	if series[2] != (api.TrafficMinute{Time: noon.Add(time.Minute)}) || series[3].MemoryMB != 40 || series[4].Requests != 0 {
		t.Errorf("got %+v", series)
	}
}

func TestTheRecordStaysBounded(t *testing.T) {
	var h history
	for i := range 2 * keptMinutes {
		h.minutes.count(noon.Add(time.Duration(i)*time.Minute), http.StatusOK, 0)
		h.recent.add(Request{Path: strconv.Itoa(i)}, 0)
	}
	entries := h.recent.newestFirst()
	if len(h.minutes.past) >= keptMinutes || len(entries) != maxRecent || entries[0].Path != "2879" || entries[maxRecent-1].Path != "2680" {
		t.Errorf("%d minutes, %d requests from %s", len(h.minutes.past), len(entries), entries[0].Path)
	}
}

func TestNoCutLeavesPartOfASecret(t *testing.T) {
	redactor := redact.New([]string{secret})
	for lead := maxPath - len(secret) - 1; lead <= maxPath; lead++ {
		text := strings.Repeat("/", lead) + secret + "/more"
		var r recent
		r.add(Request{Path: text}, 0)
		r.redact(redactor)

		c := newCapture(redactor, maxPath, nil)
		for _, part := range strings.SplitAfter(text, "-") {
			io.WriteString(c, part)
		}
		answer := c.answer()
		if strings.Contains(r.entries[0].Path+answer.Body, "s") || !answer.Truncated {
			t.Errorf("kept %q and %+v", r.entries[0].Path, answer)
		}
	}
}

func TestSinceIsAnAgeOrATime(t *testing.T) {
	for text, want := range map[string]time.Time{
		"": {}, "10m": noon.Add(-10 * time.Minute), " 2H ": noon.Add(-2 * time.Hour), "3d": noon.AddDate(0, 0, -3),
		"2026-01-31T13:00:00+01:00": noon, "2026-01-31T12:00:00.000Z": noon, "2026-01-31": noon.Add(-12 * time.Hour),
	} {
		if got, err := parseSince(text, noon); err != nil || !got.Equal(want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"yesterday", "10", "d"} {
		if _, err := parseSince(text, noon); api.CodeOf(err) != api.CodeInvalidInput {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
