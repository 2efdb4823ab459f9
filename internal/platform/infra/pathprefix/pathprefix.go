// Package pathprefix decides whether a request stays below a path, however the app behind reads it.
package pathprefix

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/ghosty/ghosty/internal/forward"
)

// Match reports whether an address is the prefix itself or below it: /hooks covers /hooks/pay and not /hooksmith.
// The prefix must be spelt plainly, in the same letter case, and nothing after it may be a way back up.
func Match(prefix string, address *url.URL) bool {
	prefix = strings.TrimSuffix(prefix, "/")
	rest, found := strings.CutPrefix(address.Path, prefix)
	if !found || rest != "" && rest[0] != '/' {
		return false
	}
	// An app that routes before it decodes would take /%68ooks or /hooks%2Fpay for some other page.
	plain := (&url.URL{Path: prefix}).EscapedPath()
	if !strings.HasPrefix(forward.Path(address)+"/", plain+"/") {
		return false
	}
	return !mayClimb(rest)
}

// MatchAny is Match for several prefixes.
func MatchAny(prefixes []string, address *url.URL) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return Match(prefix, address) })
}

// mayClimb takes a decoded path. It allows for servers that decode twice, take a backslash for a slash,
// fold look-alike characters, drop control characters, or ignore what follows a semicolon.
func mayClimb(path string) bool {
	if !utf8.ValidString(path) {
		return true
	}
	path = norm.NFKC.String(path)
	if strings.ContainsAny(path, `%\`) || strings.ContainsFunc(path, unicode.IsControl) {
		return true
	}
	for segment := range strings.SplitSeq(path, "/") {
		if strings.HasPrefix(strings.TrimSpace(segment), "..") {
			return true
		}
	}
	return false
}
