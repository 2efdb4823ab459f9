package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-systemd/v22/activation"

	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
)

const (
	// shutdownGrace is how long requests in flight have to finish when the server stops.
	shutdownGrace = 15 * time.Second
	// handoverTime is how long open connections have to send a last request, which tells them to reconnect.
	handoverTime = time.Second
)

// listeners are the server's sockets, and the HTTP servers on them.
type listeners struct {
	// plain is nil unless the server redirects HTTP to HTTPS.
	main, plain net.Listener
	// inherited sockets outlive this process, and hold new connections for the next.
	inherited bool

	sockets   []net.Listener
	servers   []*http.Server
	accepting sync.WaitGroup
	// open counts the connections that are still HTTP's.
	open     atomic.Int64
	draining atomic.Bool
}

// listen takes the sockets that systemd passed, or opens those of the config, and so learns the server's names.
func (s *Server) listen() (err error) {
	passed, err := activation.Listeners()
	if err != nil {
		return fmt.Errorf("take systemd's sockets: %w", err)
	}
	for _, socket := range passed {
		if _, isTCP := socket.(*net.TCPListener); !isTCP || len(passed) > 2 {
			return cannotStart("Ghosty takes one or two TCP sockets from systemd.").Then("In ghosty.socket, list the main port first and plain HTTP's second.")
		}
		s.sockets = append(s.sockets, socket)
	}
	if s.inherited = len(passed) > 0; s.inherited {
		s.main, s.config.Listen = passed[0], passed[0].Addr().String()
	}
	if s.address, err = s.config.address(); err != nil {
		return err
	}

	if !s.inherited {
		s.main, err = s.openSocket(s.address.listen, "--listen")
	}
	if len(passed) == 2 {
		s.plain = passed[1]
	} else if err == nil && !s.inherited && s.address.listenHTTP != "" {
		s.plain, err = s.openSocket(s.address.listenHTTP, "--listen-http")
	}
	if err != nil {
		return err
	}
	s.Names = s.address.names(strconv.Itoa(int(boundTo(s.main).Port())))
	if !s.Names.Secure() && !boundTo(s.main).Addr().IsLoopback() {
		slog.Warn("serving plain HTTP beyond this machine: passwords and tokens cross the network unencrypted")
	}
	return nil
}

func (l *listeners) openSocket(address, flag string) (net.Listener, error) {
	socket, err := listenTCP(address, flag)
	if err == nil {
		l.sockets = append(l.sockets, socket)
	}
	return socket, err
}

func listenTCP(address, flag string) (net.Listener, error) {
	socket, err := net.Listen("tcp", address)
	if err == nil {
		return socket, nil
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		err = cause.Err
	}
	failure := cannotStart("Ghosty cannot listen on %s: %s.", address, strings.TrimPrefix(err.Error(), "bind: "))
	if errors.Is(err, os.ErrPermission) {
		return nil, failure.Then("Ports below 1024 take root. Let systemd open them with ghosty.socket, or choose another address with %s.", flag)
	}
	return nil, failure.Then("If another program has that port, stop it. Otherwise choose another address, as in %s 127.0.0.1:7800.", flag)
}

func boundTo(socket net.Listener) netip.AddrPort {
	if socket == nil {
		return netip.AddrPort{}
	}
	bound := socket.Addr().(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(bound.Addr().Unmap(), bound.Port())
}

// serve answers on a socket until the server drains. With a TLS config it speaks HTTPS and HTTP/2.
func (s *Server) serve(socket net.Listener, handler http.Handler, secure *tls.Config) {
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if s.draining.Load() && r.Header["Upgrade"] == nil {
				w.Header().Set("Connection", "close")
			}
			handler.ServeHTTP(w, r)
		}),
		TLSConfig: secure, ConnState: s.countConnection,
		ReadHeaderTimeout: 20 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	s.servers = append(s.servers, server)
	s.accepting.Go(func() {
		var err error
		if secure != nil {
			err = server.ServeTLS(socket, "", "")
		} else {
			err = server.Serve(socket)
		}
		select {
		case s.failed <- err:
		default:
		}
	})
}

func (l *listeners) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		l.open.Add(1)
	case http.StateClosed, http.StateHijacked:
		l.open.Add(-1)
	}
}

// stopAccepting leaves new connections to the next process, if the sockets are systemd's.
func (l *listeners) stopAccepting() {
	l.draining.Store(true)
	for _, socket := range l.sockets {
		socket.Close()
	}
	l.accepting.Wait()
}

// drain waits for the requests in flight.
func (s *Server) drain() {
	// Shutdown drops a connection whose request has not arrived yet, and its sender could not tell whether it was
	// carried out. That matters where another process is there to take the next.
	handsOver := s.inherited || s.config.onCluster()
	for deadline := time.Now().Add(handoverTime); handsOver && s.open.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	for _, server := range s.servers {
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
	}
}

// redirectToHTTPS sends a visitor to the same page over HTTPS, and never to a host that is not the server's.
func (s *Server) redirectToHTTPS(w http.ResponseWriter, r *http.Request) {
	name, _, _ := strings.Cut(r.Host, ":")
	host, ok := hosts.Parse(name)
	if !ok || !hosts.Within(host, s.Names.Domain) && s.sites.ByHost(host) == nil {
		host = s.Names.Domain
	}
	page := r.URL.RequestURI()
	if !strings.HasPrefix(page, "/") {
		page = "/"
	}
	w.Header().Set("Location", s.Names.Origin(host)+page)
	w.WriteHeader(http.StatusPermanentRedirect)
}
