package bridge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

const (
	connectionHeader = "Acp-Connection-Id"
	sessionHeader    = "Acp-Session-Id"
)

// httpLink is a wire.Link over ACP's Streamable HTTP transport. Each message to the agent is a POST. The first,
// initialize, is answered in place and names the connection. All else comes back as server-sent events: on one stream
// for the connection, and one for each session.
type httpLink struct {
	dialer *dialer
	client *http.Client
	ctx    context.Context
	end    context.CancelCauseFunc
	inbox  chan []byte
	routes routes

	sending sync.Mutex // POSTs go one at a time, to keep their order

	mu         sync.Mutex
	endpoint   endpoint
	connection string
	streams    map[string]*eventStream // by session; the connection's own is under ""
}

func newHTTPLink(d *dialer) *httpLink {
	ctx, end := context.WithCancelCause(context.Background())
	transport := &http.Transport{
		Proxy:                 func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
		DialContext:           dialTCP,
		TLSClientConfig:       d.config.tls,
		ForceAttemptHTTP2:     true,
		ResponseHeaderTimeout: d.config.wakeLimit,
		// HTTP/1 has no pings. There, TCP's keep-alive probes find a dead link.
		HTTP2: &http.HTTP2Config{SendPingTimeout: d.config.pingInterval, PingTimeout: 2 * d.config.pingInterval},
	}
	return &httpLink{
		dialer: d,
		client: &http.Client{
			Transport:     transport,
			Jar:           d.jar,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		ctx:     ctx,
		end:     end,
		inbox:   make(chan []byte),
		streams: map[string]*eventStream{},
	}
}

// Send implements wire.Link.
func (l *httpLink) Send(message []byte) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	if l.ctx.Err() != nil {
		return context.Cause(l.ctx)
	}
	send := l.post
	if _, connection := l.target(); connection == "" {
		send = l.initialize
	}
	// The client may still be reading the body after an early answer, when the caller has moved on.
	err := send(bytes.Clone(message))
	if err != nil {
		l.end(err)
	}
	return err
}

func (l *httpLink) initialize(message []byte) error {
	var connection string
	var reply []byte
	target, err := l.dialer.persist(l.ctx, func(ctx context.Context, target endpoint) error {
		response, err := l.request(ctx, http.MethodPost, target, "", "", message)
		if err != nil {
			return err
		}
		if connection = response.Header.Get(connectionHeader); connection == "" {
			return newStatusError(response)
		}
		reply, err = readReply(response)
		return err
	})
	if err != nil {
		return err
	}
	l.mu.Lock()
	l.endpoint, l.connection = target, connection
	l.mu.Unlock()
	l.take(reply)
	l.stream("")
	return nil
}

func (l *httpLink) post(message []byte) error {
	envelope := wire.Open(wire.Parse(message))
	session := l.routes.outgoing(&envelope)
	err := l.stream(session).await()
	if err == nil {
		target, connection := l.target()
		var response *http.Response
		if response, err = l.request(l.ctx, http.MethodPost, target, connection, session, message); err == nil {
			_, err = readReply(response)
		}
	}
	if err == nil || endsConnection(err) {
		return err
	}

	// The server turned down this one message. The conversation goes on without it.
	reason := notTaken.with(err)
	l.dialer.reporter.print(reason)
	text := l.dialer.reporter.text(reason)
	if envelope.IsRequest() {
		l.take(wire.ErrorReply(envelope.ID.Raw, wire.CodeInternalError, text))
		l.routes.forget(envelope.Key())
	} else if envelope.Result.Exists() {
		l.routes.expectReply(envelope.Key(), session)
		return l.post(wire.ErrorReply(envelope.ID.Raw, wire.CodeInternalError, text))
	}
	return nil
}

// endsConnection tells a failure of the whole connection from the refusal of one request.
func endsConnection(err error) bool {
	switch statusOf(err) {
	case 0, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone:
		return true
	default:
		return false
	}
}

func (l *httpLink) target() (endpoint, string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.endpoint, l.connection
}

// request returns any status but a success as a statusError.
func (l *httpLink) request(ctx context.Context, method string, target endpoint, connection, session string, body []byte) (*http.Response, error) {
	address, header := target.request()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	switch method {
	case http.MethodPost:
		header.Set("Content-Type", "application/json")
	case http.MethodGet:
		header.Set("Accept", "text/event-stream")
	}
	if connection != "" {
		header.Set(connectionHeader, connection)
	}
	if session != "" {
		header.Set(sessionHeader, session)
	}
	request.Header = header
	response, err := l.client.Do(request)
	if err == nil && response.StatusCode/100 != 2 {
		return nil, newStatusError(response)
	}
	return response, err
}

func readReply(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	reply, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, wire.MaxMessage))
	if is[*http.MaxBytesError](err) {
		return nil, tooLargeToReceive.with()
	}
	return reply, err
}

// take waits until Receive has the frame, so the streams are read no faster than the editor reads.
func (l *httpLink) take(frame []byte) {
	select {
	case l.inbox <- frame:
	case <-l.ctx.Done():
	}
}

// Receive implements wire.Link.
func (l *httpLink) Receive(receiver wire.Receiver) error {
	for {
		frame, err := l.next(receiver)
		if err == nil {
			err = receiver.Deliver(frame)
		}
		if err != nil {
			l.end(err)
			return err
		}
	}
}

func (l *httpLink) next(receiver wire.Receiver) ([]byte, error) {
	select {
	case frame := <-l.inbox:
		return frame, nil
	default:
	}
	if err := receiver.Flush(); err != nil {
		return nil, err
	}
	select {
	case frame := <-l.inbox:
		return frame, nil
	case <-l.ctx.Done():
		return nil, context.Cause(l.ctx)
	}
}

// Close implements wire.Link. The transport has no place for a code or a reason.
func (l *httpLink) Close(ctx context.Context, _ int, _ string) {
	l.end(errors.New("the bridge closed the connection"))
	if target, connection := l.target(); connection != "" {
		if response, err := l.request(ctx, http.MethodDelete, target, connection, "", nil); err == nil {
			response.Body.Close()
		}
	}
	l.client.CloseIdleConnections()
}

// Done implements wire.Link.
func (l *httpLink) Done() <-chan struct{} {
	return l.ctx.Done()
}
