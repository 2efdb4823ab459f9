package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/features/notifications/smtptest"
)

// trustedCertificate makes one for loopback and an address, which the computer's programs then trust.
func trustedCertificate(t *testing.T, computer *harness.Computer, address string) *tls.Config {
	public, private, err := ed25519.GenerateKey(nil)
	harness.Check(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.ParseIP(address), net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	harness.Check(t, err)
	harness.Write(t, computer.Home, harness.Files{"roots.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))})
	computer.Env = append(computer.Env, "SSL_CERT_FILE="+filepath.Join(computer.Home, "roots.pem"))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
}

func TestAFailedDeployReachesAnHTTPSWebhookAndAMailbox(t *testing.T) {
	t.Parallel()
	const address = "10.77.0.1"
	if !harness.InOwnNetwork(t, address) {
		return
	}
	computer, posts := harness.NewComputer(t), make(chan string, 10)
	certificate := trustedCertificate(t, computer, address)
	listener, err := net.Listen("tcp", address+":0")
	harness.Check(t, err)
	webhook := &httptest.Server{Listener: listener, TLS: certificate, Config: &http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
	})}}
	webhook.StartTLS()
	defer webhook.Close()
	mailbox := smtptest.Start(t, certificate)

	p := computer.Serve("quickstart", "--allow-network", address+"/32")
	console := onlooker{t, p.Console, p.Visitor("owner@example.com")}
	expect(t, console.post("/w/demo/webhook", "do=save&url="+webhook.URL), "the webhook is saved")
	expect(t, <-posts, "Ghosty is connected")
	mail := url.Values{
		"do": {"save"}, "host": {"127.0.0.1"}, "port": {strconv.Itoa(mailbox.Port)}, "encryption": {api.MailStartTLS},
		"username": {"ghosty"}, "password": {smtptest.Password}, "from": {"ghosty@example.com"},
	}
	expect(t, console.post("/admin/mail", mail.Encode()), "Email is on")
	mailbox.Next()

	dir := computer.Folder("needy", harness.Files{"index.html": "", "app.config.json": `{"name": "needy", "secrets": ["KEY"]}`})
	computer.Fails(api.CodeDeployFailed, dir, "deploy")
	expect(t, mailbox.Next(), "A deploy of needy failed")
	harness.Eventually(t, "the webhook's message", func() bool { return len(posts) > 0 })
	expect(t, <-posts, `"kind":"deploy_failed"`, "owner@example.com")
}
