package traffic

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/redact"
)

const secret = "sk-0123456789"

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

func TestWhatIsNotYetStoredStaysBounded(t *testing.T) {
	var h history
	for i := range 2 * keptMinutes {
		h.minutes.at(noon.Add(time.Duration(i)*time.Minute)).count(http.StatusOK, 0)
		h.recent.add(Request{Path: strconv.Itoa(i)}, 0)
	}
	entries := h.recent.entries
	if len(h.minutes) > maxUnsavedMinutes+1 || len(entries) != maxRecent || entries[0].Path != "2680" || entries[maxRecent-1].Path != "2879" {
		t.Errorf("%d minutes, %d requests from %s", len(h.minutes), len(entries), entries[0].Path)
	}
}

func TestNoCutLeavesPartOfASecret(t *testing.T) {
	redactor := redact.New([]string{secret})
	for lead := maxPath - len(secret) - 1; lead <= maxPath; lead++ {
		text := strings.Repeat("/", lead) + secret + "/more"
		var r recent
		r.add(Request{Path: text}, 0)
		path := r.entries[0].row(store.EnvironmentKey{}, redactor).Path

		c := newCapture(redactor, maxPath, nil)
		for _, part := range strings.SplitAfter(text, "-") {
			io.WriteString(c, part)
		}
		answer := c.answer()
		if strings.Contains(path+answer.Body, "s") || !answer.Truncated {
			t.Errorf("kept %q and %+v", path, answer)
		}
	}
}
