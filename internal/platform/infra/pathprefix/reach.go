package pathprefix

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// MayReach reports whether some app could read an address as the prefix or below it. Match errs towards no, to let
// a request in. This errs towards yes, to guard a path: it ignores letter case, encoding, extra slashes and a format's suffix.
func MayReach(prefix string, address *url.URL) bool {
	wanted, given := looseSegments(prefix), looseSegments(address.Path)
	// Parsers differ on which segment a climb removes, and new URL() takes what follows two slashes for a host.
	// So any segment of such a path may go unread.
	skips := len(given) > 1 && given[1] == "" || slices.ContainsFunc(given, func(segment string) bool { return strings.HasPrefix(segment, "..") })
	isFiller := func(segment string) bool { return segment == "" || segment == "." }
	wanted = slices.DeleteFunc(wanted, isFiller)
	for _, segment := range slices.DeleteFunc(given, isFiller) {
		if len(wanted) == 0 {
			break
		}
		if rest, found := strings.CutPrefix(segment, wanted[0]); found && (rest == "" || len(wanted) == 1 && strings.ContainsAny(rest[:1], ".?#")) {
			wanted = wanted[1:]
		} else if !skips {
			return false
		}
	}
	return len(wanted) == 0
}

// looseSegments splits a path as the most forgiving of routers would. It keeps the empty segments.
func looseSegments(path string) []string {
	for range 3 {
		if decoded, err := url.PathUnescape(path); err == nil {
			path = decoded
		}
	}
	segments := strings.Split(strings.ReplaceAll(strings.ToLower(strings.ToUpper(norm.NFKC.String(path))), `\`, "/"), "/")
	for i, segment := range segments {
		segment, _, _ = strings.Cut(segment, ";")
		segments[i] = strings.TrimSpace(strings.Join(strings.FieldsFunc(segment, unicode.IsControl), ""))
	}
	return segments
}
