package hosts

import "strings"

const (
	cookiePrefix = "ghosty_"
	// hostOnly makes a browser refuse the cookie from any other host, such as an app below the console's domain.
	hostOnly = "__Host-"
)

// Cookie is the full name of one of the platform's cookies. Over HTTPS it must be set Secure, for the path /.
func (n Names) Cookie(name string) string {
	if n.Secure() {
		return hostOnly + cookiePrefix + name
	}
	return cookiePrefix + name
}

// IsPlatformCookie reports whether a name=value pair is one of the platform's, which no app may see or set.
func IsPlatformCookie(pair string) bool {
	// A browser sends a cookie set as "=name=value" back as "name=value".
	pair = strings.TrimLeft(pair, " \t=")
	return strings.HasPrefix(strings.TrimPrefix(pair, hostOnly), cookiePrefix)
}
