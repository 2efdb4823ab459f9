package wire

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"

	"github.com/gorilla/websocket"
)

// UseProxy makes dialer connect through a proxy, unless that is nil. Set the dialer's TLSClientConfig first.
func UseProxy(dialer *websocket.Dialer, proxy *url.URL) {
	if proxy == nil {
		return
	}
	if proxy.Scheme == "https" {
		// The library knows only plain proxies, so it is handed a connection that is already encrypted.
		dialer.NetDialContext = (&tls.Dialer{Config: dialer.TLSClientConfig}).DialContext
		proxy = &url.URL{Scheme: "http", User: proxy.User, Host: net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "443"))}
	}
	dialer.Proxy = http.ProxyURL(proxy)
}
