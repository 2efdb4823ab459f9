package sandbox

import (
	"net/netip"
	"strings"
	"testing"
)

func TestPolicy(t *testing.T) {
	for _, c := range []struct{ allowed, permitted, refused string }{
		{
			permitted: "1.2.3.4 172.32.0.1 100.128.0.1 ::ffff:1.2.3.4",
			refused: "127.0.0.1 0.0.0.0 0.1.2.3 10.0.0.9 172.16.0.1 192.168.1.1 100.64.0.1 169.254.169.254 168.63.129.16 " +
				"198.18.0.1 192.0.0.8 224.0.0.1 255.255.255.255 ::1 fd00::1 ::ffff:10.0.0.9 5.6.7.8 10.0.0.5",
		},
		{allowed: "10.0.0.0/24", permitted: "10.0.0.9", refused: "10.0.1.9 10.0.0.5 192.168.1.1"},
		{allowed: "0.0.0.0/0", permitted: "192.168.1.1 100.64.0.1", refused: "127.0.0.1 5.6.7.8 169.254.169.254 100.100.100.200"},
		{allowed: "10.0.0.5/32 169.254.1.1/32 127.0.0.1/32", permitted: "10.0.0.5 169.254.1.1", refused: "5.6.7.8 127.0.0.1"},
	} {
		rules := policy{host: []netip.Addr{netip.MustParseAddr("5.6.7.8"), netip.MustParseAddr("10.0.0.5")}}
		for network := range strings.FieldsSeq(c.allowed) {
			rules.allowed = append(rules.allowed, netip.MustParsePrefix(network))
		}
		for addresses, want := range map[string]bool{c.permitted: true, c.refused: false} {
			for address := range strings.FieldsSeq(addresses) {
				if got := rules.permits(netip.MustParseAddr(address)); got != want {
					t.Errorf("allowing %q, permits(%s) = %v", c.allowed, address, got)
				}
			}
		}
	}
}
