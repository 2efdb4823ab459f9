package proxy

import (
	"bytes"
	"net/http"
	"time"
)

// A connection passes from one visitor's request to another's only where a careless app cannot mix them up. One that
// leaves a body unread would take it for the next request, with whatever identity headers it holds, and one that sends
// a body in answer to HEAD would have it taken for the next answer. Any other request gets a connection of its own.

// writeRest is the longest that a connection may have rested before a write. Far below any server's idle timeout, since
// a write that meets a closing connection cannot be sent again. Writes that come more rarely gain nothing by sharing.
const writeRest = 100 * time.Millisecond

// isRepeatable reports a read with no body, which any app may get on any connection, and twice.
func isRepeatable(r *http.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodOptions) && r.ContentLength == 0 && !IsWebSocket(r)
}

// writeMayShare takes a request whose whole body is at hand. Two things must each keep that from being read as
// a request: the app's server, and the body itself.
func (p *Proxy) writeMayShare(r *http.Request, body []byte) bool {
	switch r.Method {
	case http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete:
		now := time.Now()
		before := p.lastWrite.Swap(&now)
		return before != nil && now.Sub(*before) < writeRest && !p.pool.hangsUp.Load() &&
			!bytes.Contains(body, []byte("HTTP/")) && p.isStrict(r)
	}
	return false
}

// isStrict may have to ask the app, which counts as waiting for it.
func (p *Proxy) isStrict(r *http.Request) bool {
	p.Stall.wait(1)
	defer p.Stall.wait(-1)
	return p.app.Strict(r.Context())
}
