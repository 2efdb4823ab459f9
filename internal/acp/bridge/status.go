package bridge

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// statusError is an HTTP answer other than the one the protocol calls for.
type statusError struct {
	status int
	header http.Header
	text   string
}

func newStatusError(response *http.Response) *statusError {
	defer response.Body.Close()
	defer time.AfterFunc(wire.AnswerWait, func() { response.Body.Close() }).Stop()
	const maxText = 1000 // a longer body is a page, and cutting it could leave half a secret
	answer := &statusError{status: response.StatusCode, header: response.Header}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxText))
	if err == nil && len(body) < maxText && !strings.Contains(response.Header.Get("Content-Type"), "html") {
		answer.text = strings.TrimSpace(string(body))
	}
	return answer
}

func (e *statusError) Error() string {
	if e.text == "" {
		return fmt.Sprintf("HTTP %d", e.status)
	}
	return fmt.Sprintf("HTTP %d: %s", e.status, e.text)
}

// statusOf returns the HTTP status behind an error, or 0.
func statusOf(err error) int {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.status
	}
	return 0
}

// isOwnAnswer reports whether an error is a refusal by one of our servers, rather than by a proxy in front of it.
func isOwnAnswer(err error) bool {
	answer, ok := errors.AsType[*statusError](err)
	return ok && answer.header.Get(wire.AwakeHeader) != ""
}
