package hosts

import (
	"net/netip"
	"strings"

	"golang.org/x/net/idna"
)

// Parse returns a host name as DNS spells it: in ASCII and lower case, with no final dot. It reports false for
// anything else, such as an IP address or a name with a port. A pasted address such as https://example.com/ will do.
func Parse(typed string) (host string, ok bool) {
	host = strings.ToLower(strings.TrimSpace(typed))
	host = strings.TrimPrefix(strings.TrimPrefix(host, "https://"), "http://")
	host = strings.TrimSuffix(strings.TrimSuffix(host, "/"), ".")
	if _, err := netip.ParseAddr(host); err == nil {
		return host, false
	}
	host, err := idna.New(idna.MapForLookup(), idna.VerifyDNSLength(true)).ToASCII(host)
	return host, err == nil && !strings.HasSuffix(host, ".")
}

// Within reports whether a host is a domain or lies below it.
func Within(host, domain string) bool { return host == domain || strings.HasSuffix(host, "."+domain) }

// IsLoopback reports whether a host name or an IP address is this computer's own.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
