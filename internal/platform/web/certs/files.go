package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"os"
	"sync/atomic"
	"time"
)

// Files serves the operator's own certificate.
type Files struct {
	certFile, keyFile string
	current           atomic.Pointer[tls.Certificate]
	// loaded is the content of certFile that current came from.
	loaded []byte
}

// LoadFiles reads a certificate chain and its key, both in PEM.
func LoadFiles(certFile, keyFile string) (*Files, error) {
	f := &Files{certFile: certFile, keyFile: keyFile}
	return f, f.Reload()
}

// Reload takes up a certificate that has changed. If the pair does not load, as when it is half replaced, the one before stays.
// Only one goroutine may call it.
func (f *Files) Reload() error {
	chain, err := os.ReadFile(f.certFile)
	if err != nil || f.loaded != nil && bytes.Equal(chain, f.loaded) {
		return err
	}
	key, err := os.ReadFile(f.keyFile)
	if err != nil {
		return err
	}
	const byteOrderMark = "\ufeff"
	pair, err := tls.X509KeyPair(bytes.TrimPrefix(chain, []byte(byteOrderMark)), bytes.TrimPrefix(key, []byte(byteOrderMark)))
	if err != nil {
		return err
	}
	if f.current.Swap(&pair) != nil {
		slog.Info("reloaded the certificate", "expires", pair.Leaf.NotAfter)
	}
	f.loaded = chain
	return nil
}

// TLS returns the configuration of the HTTPS listener.
func (f *Files) TLS() *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return f.current.Load(), nil }}
}

// Leaf is the certificate in use.
func (f *Files) Leaf() *x509.Certificate { return f.current.Load().Leaf }

// Expiry is when it expires.
func (f *Files) Expiry() time.Time { return f.Leaf().NotAfter }
