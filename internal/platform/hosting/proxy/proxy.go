// Package proxy passes requests to one app process over HTTP/1.1.
//
// A request is written and its answer read on the goroutine that serves it, where http.Transport would hand it to
// two others. net/http does all the parsing.
package proxy

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Proxy is safe for concurrent use.
type Proxy struct {
	pool pool
}

// New returns a proxy to whatever dial reaches.
func New(dial func(context.Context) (net.Conn, error)) *Proxy {
	return &Proxy{pool{dial: dial}}
}

// Close ends the idle connections. Requests in flight go on, and theirs end with them.
func (p *Proxy) Close() { p.pool.close() }

// Serve passes on a request and its answer, and returns when both have ended. It changes nothing in r,
// whose method must be a valid one.
//
// It returns an error only if nothing was written. If the app breaks off its answer, or r's context ends, the
// visitor's connection is cut through w's write deadline, so that half an answer never looks whole.
func (p *Proxy) Serve(w http.ResponseWriter, r *http.Request) error {
	if sharesConnection(r) {
		if app := p.pool.take(); app != nil {
			// The app may have closed it just now, and such a request is safe to send again.
			if err := p.exchange(w, r, app); err == nil || r.Context().Err() != nil {
				return err
			}
		}
	}
	app, err := p.pool.connect(r.Context())
	if err != nil {
		return fmt.Errorf("connect to app: %w", err)
	}
	return p.exchange(w, r, app)
}

// sharesConnection reports whether a request may use a connection before or after another visitor's.
//
// Any other gets one of its own, which the app is told to close. That keeps visitors apart where an app is careless:
// one that leaves a body unread would take it for the next request, with whatever identity headers it holds, and one
// that sends a body in answer to HEAD would have it taken for the next answer.
func sharesConnection(r *http.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodOptions) && r.ContentLength == 0 && !IsWebSocket(r)
}

// exchange is one request and its answer on one connection.
type exchange struct {
	w       http.ResponseWriter
	r       *http.Request
	visitor *http.ResponseController
	app     *conn
	// upload is nil for a request with no body.
	upload *upload
}

func (p *Proxy) exchange(w http.ResponseWriter, r *http.Request, app *conn) error {
	x := &exchange{w: w, r: r, visitor: http.NewResponseController(w), app: app}
	app.cutting.Add(1)
	stop := context.AfterFunc(r.Context(), func() {
		defer app.cutting.Done()
		x.cut()
	})

	reusable, err := x.run()
	if stop() {
		app.cutting.Done()
	} else {
		app.cutting.Wait() // w must not be touched once the handler has returned.
		reusable = false
		if err != nil {
			err = context.Cause(r.Context())
		}
	}
	// This comes after stop, because net/http ends the request's context when a read of its body is interrupted.
	if x.upload != nil {
		x.endUpload()
	}
	if reusable {
		p.pool.put(app)
	} else {
		app.discard()
	}
	return err
}

func (x *exchange) run() (reusable bool, err error) {
	if err := x.send(); err != nil {
		return false, fmt.Errorf("send request to app: %w", err)
	}
	answer, err := x.receive()
	if x.upload != nil && !x.upload.received.Load() {
		// The rest of the body must not be read as the visitor's next request.
		x.w.Header().Set("Connection", "close")
	}
	if err != nil {
		return false, fmt.Errorf("read app's answer: %w", err)
	}
	if answer.StatusCode == http.StatusSwitchingProtocols {
		return false, x.tunnel(answer)
	}
	if err := x.relay(answer); err != nil {
		x.visitor.Flush()
		x.cut()
		return false, nil
	}
	return sharesConnection(x.r) && !answer.Close && x.app.reader.Buffered() == 0, nil
}

// past is a deadline that has gone.
var past = time.Unix(1, 0)

// cut makes the reads and writes in progress fail, and all later ones.
func (x *exchange) cut() {
	x.app.Close()
	x.visitor.SetWriteDeadline(past)
}
