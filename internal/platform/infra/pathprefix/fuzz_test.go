package pathprefix

import (
	"net/url"
	"path"
	"strings"
	"testing"
)

func FuzzAMatchStaysBelowThePrefixHoweverItIsRead(f *testing.F) {
	f.Add("/hooks/a%2F.%2e/b")
	f.Fuzz(func(t *testing.T, target string) {
		address, err := url.ParseRequestURI(target)
		if err != nil || !Match("/hooks", address) {
			return
		}
		twice, _ := url.PathUnescape(address.Path)
		for _, reading := range []string{address.EscapedPath(), address.Path, twice, strings.ReplaceAll(twice, `\`, "/")} {
			if !strings.HasPrefix(path.Clean(reading)+"/", "/hooks/") {
				t.Errorf("%q matched, and may be read as %q", target, path.Clean(reading))
			}
		}
	})
}
