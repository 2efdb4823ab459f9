package certs

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/caddyserver/certmagic"
	"github.com/libdns/cloudflare"
	"github.com/libdns/libdns"
	"github.com/miekg/dns"
)

// DNSProvider returns the provider of a name. Its settings come from the environment, since they include a secret.
func DNSProvider(name string, getenv func(string) string) (certmagic.DNSProvider, error) {
	setting := func(name string) string { return strings.TrimSpace(getenv(name)) }
	switch strings.ToLower(name) {
	case "cloudflare":
		token := setting("GHOSTY_CLOUDFLARE_TOKEN")
		if token == "" {
			return nil, errors.New("cloudflare needs GHOSTY_CLOUDFLARE_TOKEN, an API token that may read the zone and edit its DNS")
		}
		return &cloudflare.Provider{APIToken: token}, nil
	case "rfc2136":
		server, keyName, key := setting("GHOSTY_RFC2136_SERVER"), setting("GHOSTY_RFC2136_KEY_NAME"), setting("GHOSTY_RFC2136_KEY")
		if _, err := base64.StdEncoding.DecodeString(key); server == "" || keyName == "" || key == "" || err != nil {
			return nil, errors.New("rfc2136 needs GHOSTY_RFC2136_SERVER, GHOSTY_RFC2136_KEY_NAME and GHOSTY_RFC2136_KEY, the last in base64")
		}
		algorithm := cmp.Or(setting("GHOSTY_RFC2136_ALGORITHM"), dns.HmacSHA256)
		return dynamicUpdates{WithDNSPort(server), dns.CanonicalName(keyName), key, dns.CanonicalName(algorithm)}, nil
	}
	return nil, fmt.Errorf("there is no DNS provider named %q: the choices are cloudflare and rfc2136", name)
}

// WithDNSPort adds the usual port to a DNS server's address that has none.
func WithDNSPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return net.JoinHostPort(address, "53")
	}
	return address
}

// dynamicUpdates changes TXT records by RFC 2136, signed with a TSIG key.
type dynamicUpdates struct{ server, keyName, key, algorithm string }

func (d dynamicUpdates) AppendRecords(ctx context.Context, zone string, records []libdns.Record) ([]libdns.Record, error) {
	return records, d.update(ctx, zone, records, (*dns.Msg).Insert)
}

func (d dynamicUpdates) DeleteRecords(ctx context.Context, zone string, records []libdns.Record) ([]libdns.Record, error) {
	return records, d.update(ctx, zone, records, (*dns.Msg).Remove)
}

func (d dynamicUpdates) update(ctx context.Context, zone string, records []libdns.Record, change func(*dns.Msg, []dns.RR)) error {
	message := new(dns.Msg).SetUpdate(dns.Fqdn(zone))
	for _, record := range records {
		text := record.RR()
		header := dns.RR_Header{Name: dns.Fqdn(libdns.AbsoluteName(text.Name, zone)), Rrtype: dns.TypeTXT, Ttl: uint32(text.TTL.Seconds())}
		change(message, []dns.RR{&dns.TXT{Hdr: header, Txt: []string{text.Data}}})
	}
	const allowedClockSkew = 300
	message.SetTsig(d.keyName, d.algorithm, allowedClockSkew, time.Now().Unix())

	client := dns.Client{Net: "tcp", Timeout: 30 * time.Second, TsigSecret: map[string]string{d.keyName: d.key}}
	answer, _, err := client.ExchangeContext(ctx, message, d.server)
	if err == nil && answer.Rcode != dns.RcodeSuccess {
		err = fmt.Errorf("it answered %s", dns.RcodeToString[answer.Rcode])
	}
	if err != nil {
		return fmt.Errorf("update DNS at %s: %w", d.server, err)
	}
	return nil
}
