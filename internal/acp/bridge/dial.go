package bridge

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/ghosty/ghosty/internal/acp/resume"
	"github.com/ghosty/ghosty/internal/acp/wire"
)

const (
	maxRedirects = 5
	// slowAnswer is how long a handshake may take before the host is taken to be waking.
	slowAnswer = 3 * time.Second
	firstRetry = 100 * time.Millisecond
	lastRetry  = time.Second
)

// dialer opens links. Cookies last as long as it does, so every attempt reaches the same server behind a balancer.
type dialer struct {
	config   config
	reporter *reporter
	jar      http.CookieJar
}

func newDialer(c config, reporter *reporter) *dialer {
	jar, _ := cookiejar.New(nil) // cannot fail
	return &dialer{config: c, reporter: reporter, jar: jar}
}

// dial opens a link by the transport that the address names.
func (d *dialer) dial(ctx context.Context) (wire.Link, error) {
	if !d.config.endpoint.isWebSocket() {
		return newHTTPLink(d), nil
	}
	var socket *wire.Socket
	var answer http.Header
	_, err := d.persist(ctx, func(ctx context.Context, target endpoint) (err error) {
		socket, answer, err = d.openSocket(ctx, target, resume.New)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.resumable(socket, answer), nil
}

// openSocket asks for a link by its id, which only our own servers heed, and also returns the answer's headers.
func (d *dialer) openSocket(ctx context.Context, target endpoint, link string) (*wire.Socket, http.Header, error) {
	options := websocket.Dialer{NetDialContext: dialTCP, TLSClientConfig: d.config.tls, Jar: d.jar}
	proxy, err := proxyFor(target.url)
	if err != nil {
		return nil, nil, err
	}
	wire.UseProxy(&options, proxy)
	address, header := target.request()
	header.Set(resume.LinkHeader, link)
	socket, response, err := wire.Dial(ctx, options, address, header, d.config.pingInterval)
	switch {
	case err == nil:
		return socket, response.Header, nil
	case response != nil:
		return nil, nil, newStatusError(response)
	default:
		return nil, nil, err
	}
}

// persist repeats a handshake, across redirects and while the host may be waking, and returns where it succeeded.
func (d *dialer) persist(ctx context.Context, handshake func(context.Context, endpoint) error) (endpoint, error) {
	ctx, cancel := context.WithTimeout(ctx, d.config.wakeLimit)
	defer cancel()
	announce := func() { d.reporter.print(asleep.with(d.config.wakeLimit.Seconds())) }

	var lastAnswer error
	var since time.Time // from when the answer has been of this kind
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		slow := time.AfterFunc(slowAnswer, announce)
		target, err := d.follow(ctx, handshake)
		slow.Stop()
		if err == nil {
			if lastAnswer != nil {
				announce()
			}
			return target, nil
		}
		if lastAnswer == nil || d.patienceFor(err) != d.patienceFor(lastAnswer) {
			since = time.Now()
		}
		if !mayBeWaking(err) || time.Since(since) >= d.patienceFor(err) {
			return target, diagnose(target, err)
		}
		if lastAnswer == nil || !isTimeout(err) {
			lastAnswer = err
		}
		if !isHangUp(err) {
			announce()
		}
		if statusOf(err) == http.StatusNotFound {
			d.reporter.print(maybeWrongPath.with(target))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return target, diagnose(target, lastAnswer)
		}
	}
}

// patienceFor is how long a failure may repeat. Those that can also mean a mistake are not given the whole wait.
func (d *dialer) patienceFor(err error) time.Duration {
	switch {
	case isHangUp(err):
		return d.config.hangUpLimit
	case statusOf(err) == http.StatusNotFound:
		return d.config.missingLimit
	default:
		return d.config.wakeLimit
	}
}

func (d *dialer) follow(ctx context.Context, handshake func(context.Context, endpoint) error) (endpoint, error) {
	target := d.config.endpoint
	for range maxRedirects + 1 {
		err := handshake(ctx, target)
		var answer *statusError
		if !errors.As(err, &answer) || answer.status/100 != 3 {
			return target, err
		}
		if target, err = target.redirect(answer.header.Get("Location")); err != nil {
			return target, err
		}
	}
	return target, badRedirect.with(d.config.endpoint)
}

// dialTCP takes every name under localhost as loopback, whatever the system's resolver says.
func dialTCP(ctx context.Context, network, address string) (net.Conn, error) {
	var tcp net.Dialer
	host, port, _ := net.SplitHostPort(address)
	if !isLocalhost(host) {
		return tcp.DialContext(ctx, network, address)
	}
	conn, err := tcp.DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		if conn, err := tcp.DialContext(ctx, network, net.JoinHostPort("::1", port)); err == nil {
			return conn, nil
		}
	}
	return conn, err
}

// proxyFor returns the proxy that the environment names for target, if any.
func proxyFor(target *url.URL) (*url.URL, error) {
	if isLoopback(target.Hostname()) {
		return nil, nil
	}
	asHTTP := url.URL{Scheme: strings.Replace(target.Scheme, "ws", "http", 1), Host: target.Host}
	return http.ProxyFromEnvironment(&http.Request{URL: &asHTTP})
}
