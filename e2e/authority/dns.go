package authority

import (
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"
)

// The key that signs updates.
const (
	keyName = "ghosty."
	key     = "a2V5LWZvci10ZXN0cy1vbmx5"
)

// DNS is the only server of every zone. It gives each name the address 127.0.0.1, and takes signed updates to TXT records.
type DNS struct {
	// Address takes both TCP and UDP.
	Address string

	mu      sync.Mutex
	texts   map[string][]string
	missing []string
}

// StartDNS runs a DNS server on loopback until the test ends.
func StartDNS(t testing.TB) *DNS {
	d := &DNS{texts: map[string][]string{}}
	tcp := listen(t)
	udp, err := net.ListenPacket("udp", tcp.Addr().String())
	for tries := 0; err != nil && tries < 20; tries++ {
		tcp = listen(t)
		udp, err = net.ListenPacket("udp", tcp.Addr().String())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { udp.Close() })
	d.Address = tcp.Addr().String()
	for _, server := range []*dns.Server{{Listener: tcp}, {PacketConn: udp}} {
		server.Handler, server.TsigSecret = d, map[string]string{keyName: key}
		server.MsgAcceptFunc = func(dns.Header) dns.MsgAcceptAction { return dns.MsgAccept }
		go server.ActivateAndServe()
	}
	return d
}

// Env holds the variables with which a server may change records, as the provider rfc2136.
func (d *DNS) Env() []string {
	return []string{"GHOSTY_RFC2136_SERVER=" + d.Address, "GHOSTY_RFC2136_KEY_NAME=" + keyName, "GHOSTY_RFC2136_KEY=" + key}
}

// SetText replaces a name's TXT records.
func (d *DNS) SetText(name string, texts ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.texts[dns.Fqdn(name)] = texts
}

// Texts returns a name's TXT records.
func (d *DNS) Texts(name string) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.texts[dns.Fqdn(name)])
}

// RemoveBelow takes the address from every name below a domain.
func (d *DNS) RemoveBelow(domain string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.missing = append(d.missing, "."+dns.Fqdn(domain))
}

// ServeDNS implements dns.Handler.
func (d *DNS) ServeDNS(w dns.ResponseWriter, request *dns.Msg) {
	d.mu.Lock()
	defer d.mu.Unlock()
	answer := new(dns.Msg).SetReply(request)
	answer.Authoritative, answer.RecursionAvailable = true, true
	switch {
	case request.Opcode != dns.OpcodeUpdate:
		answer.Answer = d.lookUp(request.Question[0])
	case request.IsTsig() == nil || w.TsigStatus() != nil:
		answer.Rcode = dns.RcodeRefused
	default:
		d.update(request.Ns)
		answer.SetTsig(keyName, dns.HmacSHA256, 300, time.Now().Unix())
	}
	w.WriteMsg(answer)
}

func (d *DNS) lookUp(question dns.Question) (records []dns.RR) {
	name := strings.ToLower(question.Name)
	header := dns.RR_Header{Name: question.Name, Rrtype: question.Qtype, Class: dns.ClassINET}
	switch question.Qtype {
	case dns.TypeA:
		if !slices.ContainsFunc(d.missing, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
			records = append(records, &dns.A{Hdr: header, A: net.IPv4(127, 0, 0, 1)})
		}
	case dns.TypeSOA:
		if dns.CountLabel(name) == 2 {
			records = append(records, &dns.SOA{Hdr: header, Ns: name, Mbox: name})
		}
	case dns.TypeTXT:
		for _, text := range d.texts[name] {
			records = append(records, &dns.TXT{Hdr: header, Txt: []string{text}})
		}
	}
	return records
}

func (d *DNS) update(changes []dns.RR) {
	for _, change := range changes {
		name, text := change.Header().Name, change.(*dns.TXT).Txt[0]
		d.texts[name] = slices.DeleteFunc(d.texts[name], func(held string) bool { return held == text })
		if change.Header().Class == dns.ClassINET {
			d.texts[name] = append(d.texts[name], text)
		}
	}
}
