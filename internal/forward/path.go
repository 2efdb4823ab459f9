package forward

import (
	"fmt"
	"net/url"
	"strings"
)

// Path spells an address's path as the visitor did, apart from the bytes that a request line cannot hold.
// URL.EscapedPath would spell all of /a%2Fb|c anew for the sake of the bar, and so change its segments.
func Path(address *url.URL) string {
	if address.RawPath == "" {
		return address.EscapedPath()
	}
	if decoded, err := url.PathUnescape(address.RawPath); err != nil || decoded != address.Path {
		return address.EscapedPath()
	}
	var path strings.Builder
	for _, b := range []byte(address.RawPath) {
		if b <= ' ' || b > '~' || b == '#' || b == '?' {
			fmt.Fprintf(&path, "%%%02X", b)
		} else {
			path.WriteByte(b)
		}
	}
	return path.String()
}
