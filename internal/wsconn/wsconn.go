// Package wsconn carries a stream of bytes over a WebSocket, which passes the proxies that a plain connection does not.
package wsconn

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

const handshakeLimit = 30 * time.Second

// Dial connects to the http:// or https:// address of a request, by the route that transport would take.
// If the server refuses, its response comes with the error.
func Dial(transport *http.Transport, request *http.Request) (net.Conn, *http.Response, error) {
	dialer := websocket.Dialer{NetDialContext: transport.DialContext, HandshakeTimeout: handshakeLimit}
	if transport.TLSClientConfig != nil {
		dialer.TLSClientConfig = transport.TLSClientConfig.Clone()
		dialer.TLSClientConfig.NextProtos = nil // The handshake needs HTTP/1.1.
	}
	if transport.Proxy != nil {
		proxy, err := transport.Proxy(request)
		if err != nil {
			return nil, nil, err
		}
		wire.UseProxy(&dialer, proxy)
	}
	address := strings.Replace(request.URL.String(), "http", "ws", 1)
	socket, response, err := dialer.DialContext(request.Context(), address, request.Header)
	if err != nil {
		return nil, response, err
	}
	return newConn(socket), response, nil
}

// Accept upgrades a request. If that fails, it has already answered it.
func Accept(w http.ResponseWriter, r *http.Request) (net.Conn, error) {
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return nil, err
	}
	return newConn(socket), nil
}

// conn sends each write as one message, and reads the messages end to end.
type conn struct {
	*websocket.Conn
	messages    io.Reader
	writing     sync.Mutex
	stopPinging context.CancelFunc
}

func newConn(socket *websocket.Conn) *conn {
	open, cancel := context.WithCancel(context.Background())
	c := &conn{Conn: socket, messages: websocket.JoinMessages(socket, ""), stopPinging: cancel}
	go c.ping(open)
	return c
}

// ping keeps proxies from dropping a connection that is idle.
func (c *conn) ping(open context.Context) {
	for {
		select {
		case <-open.Done():
			return
		case <-time.After(wire.PingInterval):
			_ = c.WriteControl(websocket.PingMessage, nil, time.Time{}) // Read and Write report a broken connection.
		}
	}
}

func (c *conn) Read(buffer []byte) (int, error) {
	n, err := c.messages.Read(buffer)
	if websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseAbnormalClosure) {
		err = io.EOF
	}
	return n, err
}

func (c *conn) Write(data []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.WriteMessage(websocket.BinaryMessage, data); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (c *conn) SetDeadline(deadline time.Time) error {
	_ = c.SetWriteDeadline(deadline) // It only notes the time.
	return c.SetReadDeadline(deadline)
}

func (c *conn) Close() error {
	c.stopPinging()
	return c.Conn.Close()
}
