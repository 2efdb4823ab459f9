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

// diagnostic is a phrase with its details, not yet put into words. It doubles as an error.
type diagnostic struct {
	phrase  phrase
	details []any
}

func (p phrase) with(details ...any) *diagnostic {
	return &diagnostic{phrase: p, details: details}
}

// Error leaves the details out: only a reporter knows which of them are secret.
func (d *diagnostic) Error() string {
	return d.phrase.english
}

// reporter words every diagnostic, for standard error and for the editor alike, so it is the one place that hides secrets.
type reporter struct {
	spanish bool
	secrets []string // longest first; set before anything runs beside it

	mu      sync.Mutex
	stderr  io.Writer
	printed map[string]bool
}

func newReporter(stderr io.Writer, getenv func(string) string) *reporter {
	locale := cmp.Or(getenv("GHOSTY_ACP_LANG"), getenv("LC_ALL"), getenv("LC_MESSAGES"), getenv("LANG"))
	if locale == "" {
		locale = systemLocale()
	}
	spanish := strings.HasPrefix(strings.ToLower(strings.TrimSpace(locale)), "es")
	return &reporter{spanish: spanish, stderr: stderr, printed: map[string]bool{}}
}

// hide keeps secrets out of everything worded from now on, in each spelling that a server may echo.
func (r *reporter) hide(secrets ...string) {
	for _, secret := range secrets {
		if secret != "" {
			inJSON := wire.Quote(secret)
			r.secrets = append(r.secrets, secret, escapeToken(secret), url.QueryEscape(secret), url.PathEscape(secret), inJSON[1:len(inJSON)-1])
		}
	}
	slices.SortFunc(r.secrets, func(a, b string) int { return len(b) - len(a) })
}

// text words a diagnostic in the user's language. Any other error counts as a lost link.
func (r *reporter) text(err error) string {
	var d *diagnostic
	if !errors.As(err, &d) {
		d = linkLost.with(err)
	}
	details := make([]any, len(d.details))
	for i, detail := range d.details {
		details[i] = r.clean(fmt.Sprint(detail))
	}
	if r.spanish {
		return fmt.Sprintf(d.phrase.spanish, details...)
	}
	return fmt.Sprintf(d.phrase.english, details...)
}

// clean makes a detail, which the other end may have chosen, safe to show: no secret, one short line, no escape codes.
func (r *reporter) clean(detail string) string {
	const maxLength = 300
	for _, secret := range r.secrets {
		detail = strings.ReplaceAll(detail, secret, "•••")
	}
	if len(detail) > maxLength {
		detail = strings.ToValidUTF8(detail[:maxLength], "") + "…"
	}
	return strings.Join(strings.FieldsFunc(detail, unicode.IsControl), " ")
}

// print writes a diagnostic, unless it has printed the same one before.
func (r *reporter) print(err error) {
	const maxRemembered = 1000
	text := r.text(err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.printed[text] {
		return
	}
	if len(r.printed) >= maxRemembered {
		clear(r.printed)
	}
	r.printed[text] = true
	fmt.Fprintln(r.stderr, "ghosty-acp:", text)
}
