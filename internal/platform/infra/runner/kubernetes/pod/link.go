package pod

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strconv"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"
)

const handshakeTime = 10 * time.Second

// Certificate wraps a key for TLS. Only the key counts: no name or date is checked.
func Certificate(key ed25519.PrivateKey) (tls.Certificate, error) {
	template := &x509.Certificate{}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
}

// Link connects a server to the pod that has this address and uid.
//
// Addresses are reused, so the pod must name its uid before it is told anything. That answer is PID 1's, which took
// the port before any app's code ran.
func Link(ctx context.Context, server tls.Certificate, address, uid string) (*yamux.Session, error) {
	dialer := tls.Dialer{
		NetDialer: &net.Dialer{Timeout: handshakeTime},
		Config:    &tls.Config{Certificates: []tls.Certificate{server}, MinVersion: tls.VersionTLS13, InsecureSkipVerify: true},
	}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address, strconv.Itoa(ControlPort)))
	if err != nil {
		return nil, err
	}
	conn.SetDeadline(time.Now().Add(handshakeTime))
	if answered, err := Receive[string](conn); answered != uid {
		conn.Close()
		return nil, errors.Join(errors.New("the pod did not name itself"), err)
	}
	conn.SetDeadline(time.Time{})
	return yamux.Client(conn, multiplexing())
}

// Isolated reports whether the network keeps this server from a port of the pod that the policy does not open.
// Call it once linked, when that port is known to listen. Silence for the given time counts as a yes, since many
// networks drop what they block.
func Isolated(address string, silence time.Duration) (bool, error) {
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(address, strconv.Itoa(canaryPort)), silence)
	if err == nil {
		return false, conn.Close()
	}
	failure, _ := errors.AsType[net.Error](err)
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.EHOSTUNREACH) || failure != nil && failure.Timeout() {
		return true, nil
	}
	return false, err
}

// Listener takes links on a pod's side.
type Listener struct {
	config *tls.Config
	uid    string
}

// NewListener admits only the holders of the servers' key.
func NewListener(servers ed25519.PublicKey, uid string) (*Listener, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	own, err := Certificate(key)
	return &Listener{uid: uid, config: &tls.Config{
		Certificates: []tls.Certificate{own}, MinVersion: tls.VersionTLS13, ClientAuth: tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !servers.Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("not one of the servers")
			}
			return nil
		},
	}}, err
}

// Admit turns a connection into a link, or closes it.
func (l *Listener) Admit(raw net.Conn) (*yamux.Session, error) {
	conn := tls.Server(raw, l.config)
	conn.SetDeadline(time.Now().Add(handshakeTime))
	if err := Send(conn, l.uid); err != nil {
		conn.Close()
		return nil, err
	}
	conn.SetDeadline(time.Time{})
	return yamux.Server(conn, multiplexing())
}

func multiplexing() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput, config.KeepAliveInterval, config.ConnectionWriteTimeout = io.Discard, 5*time.Second, 20*time.Second
	return config
}

// Conn is a stream that closes as a socket does. A bare one closes only its writing half.
type Conn struct{ net.Conn }

// Close also ends a Read that is waiting.
func (c Conn) Close() error {
	c.SetDeadline(time.Now())
	return c.Conn.Close()
}
