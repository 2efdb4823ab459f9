package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox/pid1"
)

const (
	// maxOutbound is how many connections one sandbox may have open.
	maxOutbound = 512
	maxRefused  = 16
	dialTimeout = 30 * time.Second
	// lingerAfterEnd is how long the last bytes of an ended sandbox may take to leave.
	lingerAfterEnd = 5 * time.Second
)

// outbound relays the TCP connections that a sandbox makes to other hosts.
type outbound struct {
	network *hostNetwork

	mu      sync.Mutex
	refused []string
}

// serve relays until the listener closes. The context ends with the sandbox.
func (o *outbound) serve(alive context.Context, listener net.Listener) {
	runner.Accept(listener, maxOutbound, func(conn net.Conn) { o.relay(alive, conn.(*net.TCPConn)) })
}

func (o *outbound) relay(alive context.Context, inside *net.TCPConn) {
	defer inside.Close()
	outside, err := o.dial(inside)
	if err != nil {
		// The connection was accepted already. A reset is the nearest thing to a refusal.
		inside.SetLinger(0)
		return
	}
	defer outside.Close()
	defer context.AfterFunc(alive, func() { outside.SetDeadline(time.Now().Add(lingerAfterEnd)) })()

	var sending sync.WaitGroup
	sending.Go(func() { forward(outside, inside) })
	forward(inside, outside)
	sending.Wait()
}

// forward copies one direction. It passes on a clean end as one, and anything else as a reset.
func forward(to, from *net.TCPConn) {
	_, err := io.Copy(to, from)
	switch {
	case err == nil:
		to.CloseWrite()
	case errors.Is(err, unix.EPIPE):
		// The receiver has gone, and what it last said may still be on its way in the other direction.
		from.CloseRead()
	default:
		to.SetLinger(0)
		to.Close()
		from.Close()
	}
}

func (o *outbound) dial(inside *net.TCPConn) (*net.TCPConn, error) {
	destination, err := originalDestination(inside)
	if err != nil {
		return nil, err
	}
	if destination == netip.AddrPortFrom(pid1.Resolver(), 53) {
		destination = o.network.resolver()
	} else if !o.network.permits(destination.Addr()) {
		o.noteRefusal(destination.String())
		return nil, unix.EACCES
	}
	conn, err := net.DialTimeout("tcp", destination.String(), dialTimeout)
	if err != nil {
		return nil, err
	}
	return conn.(*net.TCPConn), nil
}

// originalDestination returns where a connection was going before it was redirected.
func originalDestination(conn *net.TCPConn) (destination netip.AddrPort, err error) {
	err = withDescriptor(conn, func(fd int) error {
		// The answer is a struct sockaddr_in. This call is merely the one whose result has room for it.
		answer, err := unix.GetsockoptIPv6Mreq(fd, unix.SOL_IP, unix.SO_ORIGINAL_DST)
		if err == nil {
			raw := answer.Multiaddr[:]
			destination = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), binary.BigEndian.Uint16(raw[2:]))
		}
		return err
	})
	return destination, err
}

func (o *outbound) noteRefusal(destination string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.refused = append(slices.DeleteFunc(o.refused, func(old string) bool { return old == destination }), destination)
	o.refused = o.refused[max(0, len(o.refused)-maxRefused):]
}

func (o *outbound) Refused() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.refused)
}
