package kubernetes

import (
	"context"
	"errors"
	"math"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes/pod"
)

// dialWait is how long a replica has to take a connection while there are others to try. Its node may have died.
const dialWait = time.Second

// Dial takes the replicas in turn, and passes over one that refuses or is silent.
func (w *workload) Dial(ctx context.Context, port int) (net.Conn, error) {
	replicas := w.inTurn()
	for i, replica := range replicas {
		attempt, cancel := ctx, func() {}
		if i < len(replicas)-1 {
			attempt, cancel = context.WithTimeout(ctx, dialWait)
		}
		conn, err := replica.dial(attempt, port)
		cancel()
		if err == nil || ctx.Err() != nil {
			return conn, err
		}
	}
	return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: &net.TCPAddr{Port: port}, Err: syscall.ECONNREFUSED}
}

// inTurn lists the replicas from another one each time. Those that are being evicted are the last resort.
func (w *workload) inTurn() []*replica {
	var staying, leaving []*replica
	for _, replica := range w.linked() {
		if replica.evicted.Load() {
			leaving = append(leaving, replica)
		} else {
			staying = append(staying, replica)
		}
	}
	first := int(w.turn.Add(1)%math.MaxInt16) % max(len(staying), 1)
	return slices.Concat(staying[first:], staying[:first], leaving)
}

func (r *replica) dial(ctx context.Context, port int) (net.Conn, error) {
	accepted, conn, err := call[bool](ctx, r, pod.Request{Verb: pod.Dial, Port: port})
	if err != nil {
		return nil, err
	}
	if !accepted {
		conn.Close()
		return nil, syscall.ECONNREFUSED
	}
	return &appConn{Conn: conn, replica: r}, nil
}

// appConn is a connection to the app in one replica.
type appConn struct {
	net.Conn
	replica *replica
}

// Reusable tells a pool whether the connection, which is idle, may take another request. Not if the app has closed it or
// has written to it unasked, nor if the replica is on its way out.
func (c *appConn) Reusable() bool {
	if c.replica.evicted.Load() {
		return false
	}
	// Past its deadline, a stream still gives what it has received.
	c.SetReadDeadline(time.Unix(1, 0))
	defer c.SetReadDeadline(time.Time{})
	_, err := c.Read(make([]byte, 1))
	return errors.Is(err, yamux.ErrTimeout)
}
