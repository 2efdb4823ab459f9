package bridge

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// endpoint is where to connect, and with which credential. Its url never holds the token.
type endpoint struct {
	url               *url.URL
	token             string
	spelled           string // the token as it goes in a query
	inHeader, inQuery bool
	fromSignIn        bool // the token is the one that `ghosty login` saved
	tokenLeftBehind   bool // a redirect led to another host
}

// parseAddress never quotes the address in an error, since it may hold a token.
func parseAddress(address string) (*url.URL, error) {
	target, err := url.Parse(strings.TrimSpace(address))
	if err != nil || target.Hostname() == "" {
		return nil, badAddress.with()
	}
	if target.User != nil {
		return nil, passwordInAddress.with()
	}
	switch target.Scheme {
	case "ws", "wss", "http", "https":
		target.Fragment, target.RawFragment = "", ""
		return target, nil
	default:
		return nil, badAddress.with()
	}
}

// takeToken removes the token parameter from target, and leaves the rest of the query as it was written.
func takeToken(target *url.URL) (spelled, token string) {
	var kept []string
	for parameter := range strings.SplitSeq(target.RawQuery, "&") {
		if value, found := strings.CutPrefix(parameter, "token="); found {
			spelled = value
		} else {
			kept = append(kept, parameter)
		}
	}
	target.RawQuery = strings.Join(kept, "&")
	token, err := url.QueryUnescape(spelled)
	if err != nil {
		return spelled, spelled
	}
	return spelled, token
}

func (e endpoint) isWebSocket() bool {
	return strings.HasPrefix(e.url.Scheme, "ws")
}

func (e endpoint) isEncrypted() bool {
	return e.url.Scheme == "wss" || e.url.Scheme == "https"
}

// String leaves out the query, which may hold other credentials.
func (e endpoint) String() string {
	return e.url.Scheme + "://" + e.url.Host + e.url.EscapedPath()
}

// request returns the address and headers to send, with the token in them.
func (e endpoint) request() (string, http.Header) {
	target, header := *e.url, http.Header{"User-Agent": {"ghosty-acp"}}
	if e.token != "" && e.inQuery {
		if target.RawQuery != "" {
			target.RawQuery += "&"
		}
		target.RawQuery += "token=" + e.spelled
	}
	if e.token != "" && e.inHeader {
		header.Set("Authorization", "Bearer "+e.token)
	}
	return target.String(), header
}

// escapeToken avoids "+" for a space, which not every server decodes.
func escapeToken(token string) string {
	return strings.ReplaceAll(url.QueryEscape(token), "+", "%20")
}

// redirect returns the endpoint that a Location header leads to. The token goes along only to the same host and port,
// even when the server copies it into the new address, and an encrypted connection is never traded for a plain one.
func (e endpoint) redirect(location string) (endpoint, error) {
	resolved, err := e.url.Parse(location)
	if err != nil {
		return e, badRedirect.with(e)
	}
	next := e
	if next.url, err = parseAddress(resolved.String()); err != nil {
		return e, badRedirect.with(e)
	}
	if e.isWebSocket() {
		next.url.Scheme = strings.Replace(next.url.Scheme, "http", "ws", 1)
	} else {
		next.url.Scheme = strings.Replace(next.url.Scheme, "ws", "http", 1)
	}
	if e.isEncrypted() && !next.isEncrypted() {
		return e, badRedirect.with(e)
	}
	if e.token == "" {
		return next, nil
	}

	takeToken(next.url)
	if !strings.EqualFold(next.url.Host, e.url.Host) {
		if address := next.url.String(); strings.Contains(address, e.token) || strings.Contains(address, e.spelled) {
			return e, badRedirect.with(e)
		}
		next.token, next.tokenLeftBehind = "", true
	}
	return next, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return isLocalhost(host) || err == nil && address.IsLoopback()
}

func isLocalhost(host string) bool {
	return strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(host), "."), ".localhost")
}
