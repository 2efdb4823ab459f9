package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// phrase is a format string in each language.
type phrase struct {
	english, spanish string
}

// remark is a phrase with its details, not yet put into words. It doubles as an error.
type remark struct {
	phrase  phrase
	details []any
}

func (p phrase) with(details ...any) *remark {
	return &remark{phrase: p, details: details}
}

// Error leaves the details out: only a voice knows which of them are secret.
func (r *remark) Error() string {
	return r.phrase.english
}

// voice words every diagnostic, for standard error and for the editor alike, so it is the one place that hides secrets.
type voice struct {
	spanish bool
	secrets []string // longest first; set before anything runs beside it

	mu     sync.Mutex
	stderr io.Writer
	said   map[string]bool
}

func newVoice(stderr io.Writer, getenv func(string) string) *voice {
	locale := cmp.Or(getenv("GHOSTY_ACP_LANG"), getenv("LC_ALL"), getenv("LC_MESSAGES"), getenv("LANG"))
	if locale == "" {
		locale = systemLocale()
	}
	spanish := strings.HasPrefix(strings.ToLower(strings.TrimSpace(locale)), "es")
	return &voice{spanish: spanish, stderr: stderr, said: map[string]bool{}}
}

// hide keeps secrets out of everything worded from now on, in each spelling that a server may echo.
func (v *voice) hide(secrets ...string) {
	for _, secret := range secrets {
		if secret != "" {
			inJSON := wire.Quote(secret)
			v.secrets = append(v.secrets, secret, escapeToken(secret), url.QueryEscape(secret), url.PathEscape(secret), inJSON[1:len(inJSON)-1])
		}
	}
	slices.SortFunc(v.secrets, func(a, b string) int { return len(b) - len(a) })
}

func (v *voice) word(err error) string {
	var r *remark
	if !errors.As(err, &r) {
		r = linkLost.with(err)
	}
	details := make([]any, len(r.details))
	for i, detail := range r.details {
		details[i] = v.clean(fmt.Sprint(detail))
	}
	if v.spanish {
		return fmt.Sprintf(r.phrase.spanish, details...)
	}
	return fmt.Sprintf(r.phrase.english, details...)
}

// clean makes a detail, which the other end may have chosen, safe to show: no secret, one short line, no escape codes.
func (v *voice) clean(detail string) string {
	const maxLength = 300
	for _, secret := range v.secrets {
		detail = strings.ReplaceAll(detail, secret, "•••")
	}
	if len(detail) > maxLength {
		detail = strings.ToValidUTF8(detail[:maxLength], "") + "…"
	}
	return strings.Join(strings.FieldsFunc(detail, unicode.IsControl), " ")
}

// say prints a diagnostic, unless it has printed the same one before.
func (v *voice) say(err error) {
	const maxRemembered = 1000
	text := v.word(err)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.said[text] {
		return
	}
	if len(v.said) >= maxRemembered {
		clear(v.said)
	}
	v.said[text] = true
	fmt.Fprintln(v.stderr, "ghosty-acp:", text)
}
