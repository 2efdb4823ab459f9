package hosts

import "github.com/ghosty/ghosty/internal/forward"

// Cookie is the full name of one of the platform's cookies. Over HTTPS it must be set Secure, for the path /.
func (n Names) Cookie(name string) string {
	if n.Secure() {
		return forward.HostOnly + forward.CookiePrefix + name
	}
	return forward.CookiePrefix + name
}
