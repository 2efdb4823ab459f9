package sandbox

import (
	"net/netip"
	"os"
	"strings"
)

// HostResolvers returns the DNS servers that this machine is set up to ask.
func HostResolvers() (resolvers []netip.AddrPort) {
	for _, words := range configLines("/etc/resolv.conf") {
		if address, err := netip.ParseAddr(words[1]); err == nil && words[0] == "nameserver" {
			resolvers = append(resolvers, netip.AddrPortFrom(address, 53))
		}
	}
	return resolvers
}

// configLines returns the words of each line that has at least two.
func configLines(file string) [][]string {
	content, _ := os.ReadFile(file)
	var lines [][]string
	for line := range strings.Lines(string(content)) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) >= 2 {
			lines = append(lines, words)
		}
	}
	return lines
}
