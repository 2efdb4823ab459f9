package hosts

import (
	"strings"
	"unicode"
)

// LocalPath returns where it is safe to send a browser on the same host: to, or else the home page.
// Browsers read a backslash as a slash and drop control characters, and // starts another host's name.
func LocalPath(to string) string {
	path, _, _ := strings.Cut(to, "?")
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) || strings.ContainsFunc(to, unicode.IsControl) {
		return "/"
	}
	return to
}
