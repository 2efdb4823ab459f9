package pathprefix

import (
	"net/url"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// MayReach reports whether some app could read an address as the prefix or below it. Match errs towards no, to let
// a request in. This errs towards yes, to guard a path: it ignores letter case, encoding, extra slashes and a format's suffix.
func MayReach(prefix string, address *url.URL) bool {
	text := address.Path
	for range 3 {
		if decoded, err := url.PathUnescape(text); err == nil {
			text = decoded
		}
	}
	segments := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool { return r == '/' || r == '\\' })
	for i, segment := range segments {
		segment, _, _ = strings.Cut(segment, ";")
		segments[i] = strings.TrimSpace(strings.Join(strings.FieldsFunc(segment, unicode.IsControl), ""))
	}
	prefix = strings.ToLower(norm.NFKC.String(strings.TrimSuffix(prefix, "/")))
	// A router may stop at any step of a path that climbs.
	reached := "/"
	for _, segment := range segments {
		reached = path.Join(reached, segment)
		if rest, found := strings.CutPrefix(reached, prefix); found && (rest == "" || strings.ContainsAny(rest[:1], ".?#")) {
			return true
		}
	}
	return false
}
