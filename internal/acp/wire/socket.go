package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

// PingInterval is the usual time between pings: well inside the minute after which many proxies drop an idle link.
const PingInterval = 15 * time.Second

// AnswerWait is how long the rest of a handshake's answer may take once it has begun. Some servers refuse with no
// length and keep the connection open, so the end of their text never comes.
const AnswerWait = 2 * time.Second

const (
	// silentIntervals is how many ping intervals may pass, with nothing received, before a link counts as dead.
	silentIntervals = 3
	maxCloseReason  = 123
)

// Socket is a Link over a WebSocket. It pings the other end and notices when that goes silent.
type Socket struct {
	conn    *websocket.Conn
	watched *watchedConn
	sending sync.Mutex
	pinged  chan string

	done     chan struct{}
	markDone func()
}

// Dial opens a Socket with dialer, whose NetDialContext must be set. A refused handshake also returns its response.
func Dial(ctx context.Context, dialer websocket.Dialer, url string, header http.Header, ping time.Duration) (*Socket, *http.Response, error) {
	watched := new(watchedConn)
	dial := dialer.NetDialContext
	dialer.NetDialContext = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		watched.Conn, err = dial(ctx, network, address)
		return watched, err
	}
	dialer.ReadBufferSize, dialer.WriteBufferSize = bufferSize, bufferSize
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotFirstResponseByte: func() { _ = watched.SetReadDeadline(time.Now().Add(AnswerWait)) },
	})
	conn, response, err := dialer.DialContext(ctx, url, header)
	if err != nil {
		return nil, response, err
	}
	return newSocket(conn, watched, ping), response, nil
}

// Accept upgrades a request to a Socket. If that fails, it has already answered the request.
func Accept(w http.ResponseWriter, r *http.Request, ping time.Duration) (*Socket, error) {
	watched := new(watchedConn)
	upgrader := websocket.Upgrader{ReadBufferSize: bufferSize, WriteBufferSize: bufferSize}
	conn, err := upgrader.Upgrade(watchingHijacker{w, watched}, r, w.Header())
	if err != nil {
		return nil, err
	}
	return newSocket(conn, watched, ping), nil
}

func newSocket(conn *websocket.Conn, watched *watchedConn, ping time.Duration) *Socket {
	s := &Socket{conn: conn, watched: watched, pinged: make(chan string, 1), done: make(chan struct{})}
	s.markDone = sync.OnceFunc(func() { close(s.done) })
	watched.patience = silentIntervals * ping
	conn.SetReadLimit(MaxMessage + int64(len("\r\n")))
	// Pongs are written elsewhere, since reading must go on while writing is held up. Only the latest ping needs one.
	conn.SetPingHandler(func(payload string) error {
		select {
		case <-s.pinged:
		default:
		}
		s.pinged <- payload
		return nil
	})
	go s.keepAlive(ping)
	return s
}

// Drop ends the connection at once, with no goodbye.
func (s *Socket) Drop() {
	s.watched.Close()
	s.markDone()
}

// IsSilent reports whether the other end has sent nothing since the last ping.
func (s *Socket) IsSilent() bool { return s.watched.unanswered.Load() }

// keepAlive writes with no deadline: a full connection is back-pressure, not a fault.
func (s *Socket) keepAlive(interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		var err error
		select {
		case <-s.done:
			return
		case payload := <-s.pinged:
			err = s.conn.WriteControl(websocket.PongMessage, []byte(payload), time.Time{})
		case <-ticker.C:
			s.watched.unanswered.Store(true)
			err = s.conn.WriteControl(websocket.PingMessage, nil, time.Time{})
		}
		if err != nil && err != websocket.ErrCloseSent {
			s.markDone() // what has already arrived can still be read
			return
		}
	}
}

// Send implements Link.
func (s *Socket) Send(message []byte) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.conn.WriteMessage(websocket.TextMessage, message)
}

// Receive implements Link.
func (s *Socket) Receive(receiver Receiver) error {
	defer s.Drop()
	s.watched.flush = receiver.Flush
	var frame bytes.Buffer
	for {
		_, reader, err := s.conn.NextReader()
		if err == nil {
			_, err = frame.ReadFrom(reader)
		}
		if err != nil {
			return explain(err)
		}
		if frame.Len() > MaxMessage && len(bytes.TrimSpace(frame.Bytes())) > MaxMessage {
			return ErrTooLarge
		}
		if err := receiver.Deliver(frame.Bytes()); err != nil {
			return err
		}
		frame.Reset()
		if frame.Cap() > 16*bufferSize {
			frame = bytes.Buffer{}
		}
	}
}

func explain(err error) error {
	var closed *websocket.CloseError
	switch {
	case errors.Is(err, websocket.ErrReadLimit):
		return ErrTooLarge
	case errors.As(err, &closed) && closed.Code == CloseDropped:
		return &CloseError{Code: CloseDropped}
	case errors.As(err, &closed):
		return &CloseError{Code: closed.Code, Reason: closed.Text}
	default:
		return err
	}
}

// Close implements Link. It returns when the other end has said goodbye in turn, or ctx ends.
func (s *Socket) Close(ctx context.Context, code int, reason string) {
	defer s.Drop()
	defer context.AfterFunc(ctx, s.Drop)()
	reason = strings.ToValidUTF8(reason[:min(len(reason), maxCloseReason)], "")
	if s.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Time{}) == nil {
		<-s.done
	}
}

// Done implements Link.
func (s *Socket) Done() <-chan struct{} {
	return s.done
}

// watchedConn lies under the WebSocket's buffer, so its Read is exactly where the link waits for the other end.
// Silence is timed only there: a receiver that holds the link up is never mistaken for a dead peer.
type watchedConn struct {
	net.Conn
	flush    func() error // nil during the handshake
	patience time.Duration
	// unanswered is set from a ping until anything arrives.
	unanswered atomic.Bool
}

func (c *watchedConn) Read(buffer []byte) (int, error) {
	if c.flush == nil {
		return c.Conn.Read(buffer)
	}
	if err := c.flush(); err != nil {
		return 0, err
	}
	_ = c.SetReadDeadline(time.Now().Add(c.patience)) // on a closed connection, Read says so
	n, err := c.Conn.Read(buffer)
	if n > 0 {
		c.unanswered.Store(false)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = ErrSilent
	}
	return n, err
}

type watchingHijacker struct {
	http.ResponseWriter
	watched *watchedConn
}

func (h watchingHijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(h.ResponseWriter).Hijack()
	h.watched.Conn = conn
	return h.watched, buffers, err
}
