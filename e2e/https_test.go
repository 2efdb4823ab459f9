package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/authority"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// The CLI finds any name in localhost without DNS, and the test's own authority will certify one.
const secureDomain = "apps.localhost"

// hosted is a server that speaks HTTPS, and an admin of its workspace acme.
type hosted struct {
	*harness.Platform
	t     *testing.T
	admin *harness.Computer
	roots *x509.CertPool
	// address is where it listens.
	address string
}

func newHosted(t *testing.T, p *harness.Platform, rootFile string) *hosted {
	h := &hosted{Platform: p, t: t, admin: p.Join("acme", "admin@example.com", store.RoleOwner), roots: x509.NewCertPool()}
	h.address = boundTo(t, p, "listen")
	h.admin.Env = append(h.admin.Env, "SSL_CERT_FILE="+rootFile)
	h.roots.AppendCertsFromPEM([]byte(harness.Read(t, "", rootFile)))
	return h
}

// boundTo is the server's "listen" or "listen_http" address.
func boundTo(t *testing.T, p *harness.Platform, which string) string {
	return gjson.Get(harness.Read(t, p.Data, "server.json"), which).String()
}

func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	_, port, _ := net.SplitHostPort(address)
	return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
}

// browser keeps cookies, follows redirects, and finds every host on loopback.
func (h *hosted) browser() *http.Client {
	jar, _ := cookiejar.New(nil)
	transport := &http.Transport{DialContext: dialLoopback, TLSClientConfig: &tls.Config{RootCAs: h.roots}, ForceAttemptHTTP2: true}
	h.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Jar: jar}
}

// certificate returns nil unless the server presents one that is good for the host.
func (h *hosted) certificate(host string) *x509.Certificate {
	conn, err := tls.Dial("tcp", h.address, &tls.Config{RootCAs: h.roots, ServerName: host})
	if err != nil {
		return nil
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0]
}

func (h *hosted) awaitCertificate(host string) (found *x509.Certificate) {
	h.t.Helper()
	harness.Eventually(h.t, "a certificate for "+host, func() bool {
		found = h.certificate(host)
		return found != nil
	})
	return found
}

func sees(t *testing.T, browser *http.Client, url, text string) {
	t.Helper()
	if status, body, err := harness.Fetch(browser, url); status != http.StatusOK || !strings.Contains(body, text) {
		t.Fatalf("GET %s: want 200 with %q, got %d, %v\n%.1000s", url, text, status, err, body)
	}
}

const echoServer = `require('http').createServer(async (req, res) => {
	let body = ''
	for await (const part of req) body += part
	res.end([req.headers['x-forwarded-proto'], req.headers['x-forwarded-for'], req.headers['x-ghosty-user-email'], req.url, body].join(' '))
}).on('upgrade', (req, socket) => {
	const accept = require('crypto').createHash('sha1').update(req.headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11').digest('base64')
	socket.on('error', () => {})
	socket.write('HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ' + accept + '\r\n\r\n')
	socket.write(Buffer.from([0x81, 2, 104, 105]))
}).listen(process.env.PORT)
`

func TestEachHostThatExistsGetsACertificate(t *testing.T) {
	t.Parallel()
	ca := authority.Start(t)
	p := harness.Server(t, append(ca.Flags, "--domain", secureDomain, "--listen-http", "127.0.0.1:0", "--acme-weekly-limit", "4")...)
	ca.HTTP.ForwardTo(boundTo(t, p, "listen_http"))
	ca.HTTPS.ForwardTo(boundTo(t, p, "listen"))
	h := newHosted(t, p, ca.RootFile)
	h.awaitCertificate(secureDomain)
	dir, url := h.admin.Deploy("shop", harness.Files{"server.js": echoServer})
	first := h.awaitCertificate("shop.acme." + secureDomain)

	t.Run("it speaks HTTP/2 and WebSocket", func(t *testing.T) {
		response, err := h.browser().Post(url+"/order", "text/plain", io.MultiReader(strings.NewReader("of unknown length")))
		harness.Check(t, err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.ProtoMajor != 2 || string(body) != "https 127.0.0.1  /order of unknown length" {
			t.Errorf("got %s: %s", response.Proto, body)
		}
		dialer := websocket.Dialer{NetDialContext: dialLoopback, TLSClientConfig: &tls.Config{RootCAs: h.roots}}
		socket, _, err := dialer.Dial("wss"+strings.TrimPrefix(url, "https"), nil)
		harness.Check(t, err)
		defer socket.Close()
		if _, message, err := socket.ReadMessage(); string(message) != "hi" {
			t.Errorf("got %q, %v", message, err)
		}
	})

	t.Run("plain HTTP is redirected, and never to a stranger's host", func(t *testing.T) {
		_, port, _ := net.SplitHostPort(boundTo(t, p, "listen_http"))
		sees(t, h.browser(), "http://shop.acme."+secureDomain+":"+port+"/cart?item=1", "https 127.0.0.1  /cart?item=1")
		response, err := h.browser().Get("http://elsewhere.test:" + port + "/healthz")
		harness.Check(t, err)
		response.Body.Close()
		if response.Request.URL.String() != p.Console+"/healthz" || response.Header.Get("Strict-Transport-Security") == "" {
			t.Errorf("ended at %s with %v", response.Request.URL, response.Header)
		}
	})

	t.Run("no other host gets one, and previews leave half the week's for apps", func(t *testing.T) {
		h.admin.OK(dir, "preview", "trial")
		for _, host := range []string{"missing.acme." + secureDomain, "shop.example.test", "trial--shop.acme." + secureDomain} {
			if h.certificate(host) != nil {
				t.Errorf("%s got a certificate", host)
			}
		}
		if stored, _ := filepath.Glob(p.Data + "/certificates/certificates/*/*"); len(stored) != 2 || !strings.Contains(p.Log(), "waits its turn") {
			t.Errorf("the server holds %v", stored)
		}
	})

	t.Run("a private app signs people in on its custom domain", func(t *testing.T) {
		private, _ := h.admin.Deploy("ledger", harness.Files{"app.config.json": `{"name": "ledger"}`, "server.js": echoServer})
		added := h.admin.OK(private, "domains", "add", "https://Ledger.Example.Test/")
		h.admin.Fails(api.CodeDomainNotVerified, private, "domains", "verify", "ledger.example.test")
		ca.DNS.SetText("_ghosty.ledger.example.test", "something else")
		h.admin.Fails(api.CodeDomainNotVerified, private, "domains", "verify", "ledger.example.test")
		if h.certificate("ledger.example.test") != nil {
			t.Fatal("a domain without proof got a certificate")
		}
		ca.DNS.SetText(added.Get("records.0.name").String(), "something else", added.Get("records.0.value").String())
		custom := h.admin.OK(private, "domains", "verify", "ledger.example.test").Get("url").String()
		h.awaitCertificate("ledger.example.test")

		browser := h.browser()
		if _, body, _ := harness.Fetch(browser, custom+"/books"); strings.Contains(body, "127.0.0.1") || !strings.Contains(body, "Sign in") {
			t.Fatalf("a stranger got %.500s", body)
		}
		sees(t, browser, p.ConsoleLink("admin@example.com"), "")
		response, err := browser.Do(pageRequest(t, custom+"/books"))
		harness.Check(t, err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.Request.URL.String() != custom+"/books" || !strings.Contains(string(body), "admin@example.com /books") {
			t.Errorf("ended at %s with %.500s", response.Request.URL, body)
		}
		h.admin.OK(private, "domains", "rm", "ledger.example.test")
		harness.Eventually(t, "the certificate to go", func() bool { return h.certificate("ledger.example.test") == nil })
	})

	p.Stop()
	p.Start()
	if !h.awaitCertificate("shop.acme." + secureDomain).Equal(first) {
		t.Error("a restart asked for a certificate that the server had")
	}
}

func pageRequest(t *testing.T, url string) *http.Request {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	harness.Check(t, err)
	request.Header.Set("Accept", "text/html")
	return request
}

func TestADNSProviderGivesEachWorkspaceAWildcardWithNoPortOpenToTheAuthority(t *testing.T) {
	t.Parallel()
	ca, operator := authority.Start(t), harness.NewComputer(t)
	operator.Env = append(operator.Env, ca.DNS.Env()...)
	h := newHosted(t, operator.Serve(append([]string{"server", "--domain", secureDomain, "--dns-provider", "rfc2136"}, ca.Flags...)...), ca.RootFile)
	h.awaitCertificate(secureDomain)

	dir, url := h.admin.Deploy("payroll", harness.Files{"index.html": "wages"})
	wildcard := h.awaitCertificate("payroll.acme." + secureDomain)
	if !slices.Equal(wildcard.DNSNames, []string{"*.acme." + secureDomain}) {
		t.Errorf("the certificate names %v", wildcard.DNSNames)
	}
	sees(t, h.browser(), url, "wages")
	h.admin.OK(dir, "preview", "trial")
	if !wildcard.Equal(h.certificate("trial--payroll.acme." + secureDomain)) {
		t.Error("the preview does not share the workspace's certificate")
	}
	if left := ca.DNS.Texts("_acme-challenge.acme." + secureDomain); len(left) > 0 {
		t.Errorf("the challenge is still in DNS: %v", left)
	}
}

// selfSigned writes a new certificate and its key, as cert.pem and key.pem.
func selfSigned(t *testing.T, dir string, life time.Duration) []byte {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Check(t, err)
	template := &x509.Certificate{DNSNames: []string{secureDomain, "*.acme." + secureDomain}, NotAfter: time.Now().Add(life)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	harness.Check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	harness.Check(t, err)
	harness.Write(t, dir, harness.Files{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	})
	return certificate
}

func TestTheOperatorsCertificateIsReloadedWhenItChanges(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	selfSigned(t, dir, time.Hour)
	certFile := filepath.Join(dir, "cert.pem")
	p := harness.Server(t, "--domain", secureDomain, "--tls-cert", certFile, "--tls-key", filepath.Join(dir, "key.pem"))
	h := newHosted(t, p, certFile)
	response, err := h.browser().Get(p.Console + "/readyz")
	harness.Check(t, err)
	response.Body.Close()
	if response.StatusCode != http.StatusOK || response.ProtoMajor != 2 {
		t.Errorf("got %s over %s", response.Status, response.Proto)
	}
	harness.Eventually(t, "a warning of its end", func() bool { return strings.Contains(p.Log(), "certificate ends on") })

	harness.Check(t, os.WriteFile(certFile, []byte("half written"), 0o644))
	harness.Eventually(t, "a complaint", func() bool { return strings.Contains(p.Log(), "reload the certificate") })
	if h.certificate(secureDomain) == nil {
		t.Fatal("a broken file replaced a good certificate")
	}
	renewed := selfSigned(t, dir, 90*24*time.Hour)
	h.roots = x509.NewCertPool()
	h.roots.AppendCertsFromPEM([]byte(harness.Read(t, dir, "cert.pem")))
	if !slices.Equal(h.awaitCertificate(secureDomain).Raw, renewed) {
		t.Error("the server presents another certificate")
	}
}
