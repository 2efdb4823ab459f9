package sandbox

import (
	"net"
	"net/netip"
	"slices"
)

// PermitsPrivate is the outbound policy for one destination that a server administrator has allowed, and that the
// server dials for an app. It adds the private ranges. The host itself, loopback included, still takes the operator's
// naming that single address, and a metadata service is never reached.
func PermitsPrivate(allowed []netip.Prefix, destination netip.Addr) bool {
	switch destination = destination.Unmap(); {
	case isMetadata(destination):
		return false
	case destination.Is4() && destination.IsLoopback():
		return slices.Contains(allowed, netip.PrefixFrom(destination, net.IPv4len*8))
	}
	allowed = slices.Clone(allowed)
	for _, network := range internalNetworks {
		allowed = append(allowed, netip.MustParsePrefix(network))
	}
	return Permits(allowed, destination)
}
