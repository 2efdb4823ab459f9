package server

import (
	"cmp"
	"context"
	"net"
	"strconv"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/web/certs"
)

// LocalAddress is where a server listens unless it serves HTTPS or is told otherwise.
const LocalAddress = "127.0.0.1:7700"

// address is how a config makes the server reachable, with every default filled in.
type address struct {
	domain string
	// tls is TLSOff, TLSFromACME or tlsFromFiles.
	tls    string
	scheme string
	listen string
	// listenHTTP redirects to HTTPS. It may be empty.
	listenHTTP string
	// publicPort is empty if people reach the server on the port that it listens on.
	publicPort string
}

const tlsFromFiles = "files"

func (c Config) address() (a address, err error) {
	var ok bool
	if a.domain, ok = hosts.Parse(c.Domain); !ok {
		return a, cannotStart("%q is not a domain that apps can be named under.", c.Domain).
			Then("Give --domain a host name with no port, such as apps.example.com.")
	}
	if _, _, err := net.SplitHostPort(c.Listen); c.Listen != "" && err != nil {
		return a, cannotStart("Ghosty cannot listen on %s: that is not an address with a port.", c.Listen).Then("Write it as in --listen %s.", LocalAddress)
	}
	if a.tls, err = c.tlsSource(a.domain); err != nil {
		return a, err
	}

	a.scheme, a.listen = "http", cmp.Or(c.Listen, LocalAddress)
	if a.tls != TLSOff {
		a.scheme, a.listen = "https", cmp.Or(c.Listen, ":443")
		host, port, _ := net.SplitHostPort(a.listen)
		challenged := a.tls == TLSFromACME && c.DNSProvider == "" && !hosts.IsLoopback(host)
		if a.listenHTTP = c.ListenHTTP; a.listenHTTP == "" && (port == "443" || challenged) {
			a.listenHTTP = net.JoinHostPort(host, "80")
		} else if a.listenHTTP == "off" {
			a.listenHTTP = ""
		}
	}
	return a, a.applyProxy(c)
}

// tlsSource decides where certificates come from. Left to itself it uses ACME wherever strangers connect straight to the server.
func (c Config) tlsSource(domain string) (string, error) {
	host, _, _ := net.SplitHostPort(c.Listen)
	ownFiles := c.CertFile != "" || c.KeyFile != ""
	source := cmp.Or(c.TLS, TLSAuto)
	switch {
	case source != TLSAuto && source != TLSFromACME && source != TLSOff:
		return "", cannotStart("--tls cannot be %q.", source).Then("Use auto, acme or off.")
	case ownFiles && (c.CertFile == "" || c.KeyFile == "" || source != TLSAuto):
		return "", cannotStart("A certificate of your own takes both --tls-cert and --tls-key, and no --tls.").Then("Give just those two.")
	case ownFiles:
		return tlsFromFiles, nil
	case source == TLSOff:
		return TLSOff, nil
	case source == TLSFromACME, c.DNSProvider != "", c.ACMEDirectory != "":
	case hosts.Within(domain, "localhost"), hosts.IsLoopback(host), c.behindProxy():
		return TLSOff, nil
	}
	if c.ACMEDirectory == "" && !certs.CanBePublic(domain) {
		return "", cannotStart("No public certificate authority issues certificates for %s.", domain).
			Then("Use a domain that you own. Or give your own authority with --acme-directory, your own certificate with --tls-cert and --tls-key, or --tls off.")
	}
	return TLSFromACME, nil
}

func (c Config) behindProxy() bool { return len(c.TrustedProxies) > 0 || c.PublicScheme != "" }

// applyProxy settles the address that people see, where something in front of the server changes it.
// No request has a say in that: X-Forwarded-Proto and X-Forwarded-Host are never read.
func (a *address) applyProxy(c Config) error {
	if c.PublicScheme != "" || c.behindProxy() && !hosts.Within(a.domain, "localhost") {
		a.scheme = cmp.Or(c.PublicScheme, "https")
		a.publicPort = usualPort(a.scheme)
	}
	if c.PublicPort != 0 {
		a.publicPort = strconv.Itoa(int(c.PublicPort))
	}
	if usualPort(a.scheme) == "" {
		return cannotStart("--public-scheme cannot be %q.", a.scheme).Then("Use https or http.")
	}
	return nil
}

func usualPort(scheme string) string { return map[string]string{"http": "80", "https": "443"}[scheme] }

// names returns the public addresses of a server that is listening on a port.
func (a address) names(listening string) hosts.Names {
	names := hosts.Names{Scheme: a.scheme, Domain: a.domain}
	if port := cmp.Or(a.publicPort, listening); port != usualPort(a.scheme) {
		names.Port = port
	}
	return names
}

// resolver answers the server's own questions about DNS.
func (c Config) resolver() *net.Resolver {
	if c.DNSResolver == "" {
		return net.DefaultResolver
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, certs.WithDNSPort(c.DNSResolver))
	}}
}

// neededRecords lists what DNS must hold. A wildcard answers for names of any depth, so one serves every workspace,
// except while a DNS-01 challenge puts a record below that workspace's name: those get a wildcard of their own.
func neededRecords(domain string, ownWildcards []string) []api.DNSRecord {
	if hosts.Within(domain, "localhost") {
		return nil
	}
	records := []api.DNSRecord{{Type: "A", Name: domain, Value: "the address that people reach this server at"}}
	for _, wildcard := range append([]string{"*." + domain}, ownWildcards...) {
		records = append(records, api.DNSRecord{Type: "CNAME", Name: wildcard, Value: domain})
	}
	return records
}
