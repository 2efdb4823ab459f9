package certs

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/authority"
)

// shortLife makes a certificate due for renewal at once.
const shortLife = 30 * time.Minute

// installation is an authority, and a folder that any number of servers share. The first gets the authority's challenges.
type installation struct {
	*testing.T
	ca    *authority.Authority
	dir   string
	host  string
	roots *x509.CertPool
	// reachable is set once the authority knows a server's port.
	reachable bool
}

// newInstallation takes a host of its own for each test, since certmagic tracks its work by name for the whole process.
func newInstallation(t *testing.T, app string) *installation {
	t.Parallel()
	i := &installation{T: t, ca: authority.Start(t), dir: t.TempDir(), host: app + ".acme.apps.test", roots: x509.NewCertPool()}
	root, err := os.ReadFile(i.ca.RootFile)
	i.check(err)
	i.roots.AppendCertsFromPEM(root)
	return i
}

func (i *installation) check(err error) {
	i.Helper()
	if err != nil {
		i.Fatal(err)
	}
}

func (i *installation) startServer() *ACME {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	i.check(err)
	a := NewACME(Options{
		Dir: i.dir, Domain: "apps.test", Directory: i.ca.Directory, Roots: i.ca.DirectoryRoots, WeeklyLimit: 10,
		HTTPS: socket.Addr().(*net.TCPAddr).AddrPort(), Need: func(string) Need { return WhenVisited },
	})
	server := &http.Server{TLSConfig: a.TLS()}
	go server.ServeTLS(socket, "", "")
	i.Cleanup(func() { server.Close(); a.Close() })
	if !i.reachable {
		i.ca.HTTPS.ForwardTo(socket.Addr().String())
		i.reachable = true
	}
	return a
}

// visit makes one handshake, and returns the certificate that it was shown.
func (i *installation) visit(a *ACME) *x509.Certificate {
	i.Helper()
	conn, err := tls.Dial("tcp", a.HTTPS.String(), &tls.Config{RootCAs: i.roots, ServerName: i.host})
	i.check(err)
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0]
}

// keep has servers take up the host at the same time, and waits until they have.
func (i *installation) keep(servers ...*ACME) {
	for _, a := range servers {
		a.Keep([]string{i.host})
	}
	for _, a := range servers {
		a.workers.Wait()
	}
}

func isLasting(certificate *x509.Certificate) bool {
	return time.Until(certificate.NotAfter) > shortLife
}

func TestServersThatShareAFolderGetOneCertificate(t *testing.T) {
	i := newInstallation(t, "shared")
	first, second := i.startServer(), i.startServer()
	i.keep(second, first)
	if !i.visit(first).Equal(i.visit(second)) {
		t.Error("each server has a certificate of its own")
	}
}

func TestTheFirstVisitorOfAPreviewIsServed(t *testing.T) {
	i := newInstallation(t, "trial--shop")
	i.keep(i.startServer())
	i.visit(i.startServer())
}

func TestRunningServersRenewACertificateOnce(t *testing.T) {
	i := newInstallation(t, "running")
	servers := []*ACME{i.startServer(), i.startServer()}
	for _, a := range servers {
		a.portIssuer.NotAfter = shortLife
		i.keep(a)
		a.portIssuer.NotAfter = 0
	}

	for _, a := range servers {
		if isLasting(i.visit(a)) {
			t.Fatal("the certificate is not due")
		}
		i.check(a.cache.RenewManagedCertificates(t.Context())) // The cache does this every ten minutes.
		for deadline := time.Now().Add(2 * time.Minute); !isLasting(i.visit(a)); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the certificate was not renewed")
			}
		}
	}
	if renewed := i.visit(servers[0]); !renewed.Equal(i.visit(servers[1])) || !servers[1].Expiry().Equal(renewed.NotAfter) {
		t.Error("the second server did not take up the first one's renewal")
	}
}

func TestACertificateThatCameDueMeanwhileIsRenewedAtTheStart(t *testing.T) {
	i := newInstallation(t, "due")
	before := i.startServer()
	before.portIssuer.NotAfter = shortLife
	i.keep(before)

	after := i.startServer()
	i.keep(after)
	if renewed := i.visit(after); !isLasting(renewed) || !after.Expiry().Equal(renewed.NotAfter) {
		t.Errorf("the certificate ends at %v, and the first in use at %v", renewed.NotAfter, after.Expiry())
	}
}

func TestAStoredPairThatDoesNotLoadIsReplaced(t *testing.T) {
	i := newInstallation(t, "damaged")
	i.keep(i.startServer())
	keys, _ := filepath.Glob(filepath.Join(i.dir, "certificates", "*", i.host, "*.key"))
	i.check(os.WriteFile(keys[0], nil, 0o600))

	after := i.startServer()
	i.keep(after)
	i.visit(after)
}
