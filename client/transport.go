package client

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/ghosty/ghosty/api"
)

// HTTP returns the HTTP client behind every call. It honours the system's proxy settings and certificate
// authorities, dials any *.localhost name as loopback, and follows no redirect, so a token goes only where it was meant to.
var HTTP = sync.OnceValue(func() *http.Client {
	dialer := &net.Dialer{Timeout: 15 * time.Second}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(request *http.Request) (*url.URL, error) {
		if isLocalhost(request.URL.Hostname()) {
			return nil, nil
		}
		return http.ProxyFromEnvironment(request)
	}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, err := net.SplitHostPort(address)
		if err != nil || !isLocalhost(host) {
			return dialer.DialContext(ctx, network, address)
		}
		conn, err := dialer.DialContext(ctx, network, "127.0.0.1:"+port)
		if err != nil {
			if conn, err := dialer.DialContext(ctx, network, "[::1]:"+port); err == nil {
				return conn, nil
			}
		}
		return conn, err
	}
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
})

// IsLoopback reports whether a host name or an IP address, without a port, is this computer.
func IsLoopback(host string) bool { return isLocalhost(host) || net.ParseIP(host).IsLoopback() }

func isLocalhost(host string) bool {
	return strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(host), "."), ".localhost")
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return failure // The server fell silent, or the upload's reader failed and said why.
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	failure := api.Errorf(api.CodeServerUnreachable, "Could not reach the Ghosty server at %s: %v.", c.Server, err)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure.Then("If your company has its own certificate authority, add it to this computer's trusted certificates.")
	}
	return failure.Then("Check that the server is running and that this computer can reach it (network, VPN, proxy), then try again.")
}

func (c *Client) notGhosty(response *http.Response) error {
	failure := api.Errorf(api.CodeServerUnreachable, "%s did not answer like a Ghosty server (status %d).", c.Server, response.StatusCode)
	if moved, err := response.Location(); err == nil {
		return failure.Then("It points to %s://%s. If that is your server, run `ghosty login --server` with that address.", moved.Scheme, moved.Host)
	}
	return failure.Then("Check the address. If it is right, the server may be restarting: try again in a moment.")
}
