package rules

import (
	"net/netip"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(outside, networkBlocked)

// networkBlocked is a failure that looks like a lost connection, in a process whose connection the policy did block.
func networkBlocked(f *Facts) *finding {
	// The blocked connection is accepted and then reset.
	const lost pattern = `(?i)ECONNRE|EPIPE|connection ?(reset|refused|terminated|aborted|closed|lost|error)|socket hang up|fetch failed|other side closed|broken pipe|\bEOF\b|closed (the )?connection|timed? ?out|can't reach`
	printed := strings.Join(f.report, "\n")
	var destination netip.AddrPort
	for _, refused := range f.Refused {
		// Cloud SDKs try the metadata service when they have no key, and go on without it.
		address, err := netip.ParseAddrPort(refused)
		if err == nil && (!address.Addr().IsLinkLocalUnicast() || strings.Contains(printed, address.Addr().String())) {
			destination = address
		}
	}
	if !destination.IsValid() {
		return nil
	}
	host := destination.Addr().String()
	line, _ := f.report.find(lost)
	silent := len(f.report) == 0 && (f.FailedRequest != nil || f.failedAt(store.StageStart, store.StageListen))
	if line == "" && !silent && !strings.Contains(printed, host) {
		return nil
	}
	return found(api.VerdictNetworkBlocked, "%s tried to connect to %s, and Ghosty blocked that. Apps may reach the internet, but not private networks, the server itself or each other.", f.subject(), destination).
		advise("If that is a service of your company that the app should use, ask the server's administrator to start the server with `--allow-network %s/%d`.", host, destination.Addr().BitLen()).
		advise("If it is another Ghosty app, connect to it with `ghosty connect APP CAPABILITY` and call it through GHOSTY_CONNECT_URL. If it is an address from your own computer, use the service's public one.").
		advise("Then: %s", f.shipAgain()).
		cite(f.quote(line), f.Code.search(host))
}
