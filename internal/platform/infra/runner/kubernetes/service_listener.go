package kubernetes

import (
	"net"
	"sync"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// serviceListener is a net.Listener whose connections arrive over the links to a workload's pods.
type serviceListener struct {
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func listenFor(service runner.Service) *serviceListener {
	l := &serviceListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	if service.Serve != nil {
		go service.Serve(l)
	}
	return l
}

func (l *serviceListener) offer(conn net.Conn) {
	select {
	case l.conns <- conn:
	case <-l.closed:
		conn.Close()
	}
}

func (l *serviceListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *serviceListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *serviceListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
