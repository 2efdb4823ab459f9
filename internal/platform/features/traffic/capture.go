package traffic

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/clip"
	"github.com/ghosty/ghosty/internal/redact"
)

const (
	// eventWait is how long an event stream is listened to, since it never ends.
	eventWait = 2 * time.Second
	maxHeader = 1000
)

// capture is an http.ResponseWriter that keeps the start of an answer. It redacts before it cuts, so that no cut
// leaves half a secret.
type capture struct {
	redactor *redact.Redactor
	limit    int
	// stop ends the request.
	stop func()

	header http.Header
	status int
	// redacting writes to body.
	redacting io.WriteCloser
	body      bytes.Buffer
	brokenOff bool
}

func newCapture(redactor *redact.Redactor, limit int, stop func()) *capture {
	c := &capture{redactor: redactor, limit: limit, stop: stop, header: http.Header{}}
	c.redacting = redactor.Writer(&c.body)
	return c
}

func (c *capture) Header() http.Header { return c.header }

func (c *capture) WriteHeader(status int) {
	c.status = status
	if strings.HasPrefix(c.header.Get("Content-Type"), "text/event-stream") {
		time.AfterFunc(eventWait, c.stop)
	}
}

func (c *capture) Write(p []byte) (int, error) {
	c.status = cmp.Or(c.status, http.StatusOK)
	if c.body.Len() > c.limit {
		c.brokenOff = true
		return 0, io.ErrShortWrite
	}
	return c.redacting.Write(p)
}

func (c *capture) answer() api.AppAnswer {
	if !c.brokenOff {
		c.redacting.Close()
	}
	answer := api.AppAnswer{
		Status:      c.status,
		ContentType: clip.To(c.redactor.String(c.header.Get("Content-Type")), maxHeader),
		Location:    clip.To(c.redactor.String(c.header.Get("Location")), maxHeader),
		Body:        clip.To(c.body.String(), c.limit),
		Truncated:   c.brokenOff || c.body.Len() > c.limit,
	}
	// A secret cannot be found in compressed data.
	if encoding := c.header.Get("Content-Encoding"); encoding != "" && encoding != "identity" || isBinary(answer) {
		answer.Body = "(The answer is not text, so it is left out.)"
	}
	return answer
}

// isBinary allows a text its odd NUL, as some frameworks' pages have. One between all its letters is UTF-16, in which a secret cannot be found.
func isBinary(answer api.AppAnswer) bool {
	return strings.Contains(answer.Body, "\x00") &&
		(!regexp.MustCompile(`(?i)^text/|json|xml\b|javascript`).MatchString(answer.ContentType) || regexp.MustCompile(`(\x00+[^\x00]){4}`).MatchString(answer.Body))
}
