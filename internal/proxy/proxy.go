// Package proxy passes requests to one app process over HTTP/1.1.
//
// A request is written and its answer read on the goroutine that serves it, where http.Transport would hand it to
// two others. net/http does all the parsing.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// ErrIncomplete is an answer that began and did not end. Whoever passes it to a visitor over HTTP must
// panic with http.ErrAbortHandler, or half an answer could look whole.
var ErrIncomplete = errors.New("the answer was broken off")

// App is what a proxy needs to know of its app.
type App struct {
	Dial func(context.Context) (net.Conn, error)
	// Ports lists those that the app may take to be in its own address.
	Ports func() []int
	// Strict reports whether its server is known never to take a body that the app left unread for a request.
	Strict func(context.Context) bool
}

// Proxy is safe for concurrent use.
type Proxy struct {
	Stall Stall
	app   App
	pool  pool
	// lastWrite is for writeMayShare.
	lastWrite atomic.Pointer[time.Time]
}

// New returns a proxy to an app.
func New(app App) *Proxy { return &Proxy{app: app, pool: pool{dial: app.Dial}} }

// Close ends the idle connections. Requests in flight go on, and theirs end with them.
func (p *Proxy) Close() { p.pool.close() }

// Serve passes on a request and its answer, and returns when both have ended. It changes nothing in r,
// whose method must be a valid one.
//
// It returns the status that it wrote. With any error but ErrIncomplete, it wrote nothing.
func (p *Proxy) Serve(w http.ResponseWriter, r *http.Request) (status int, err error) {
	x := &exchange{proxy: p, w: w, r: r, visitor: http.NewResponseController(w)}
	if hasShortBody(r) {
		if x.body, err = x.readBody(); err != nil {
			return 0, fmt.Errorf("read request: %w", err)
		}
	}
	repeatable, rest := isRepeatable(r), idleLife
	if x.shared = repeatable; isLong(r) {
		// Told to close, Node hangs up as soon as it has answered, on whatever part of a body it has yet to read.
		x.keepOpen = p.isStrict(r)
	} else if !repeatable {
		x.shared, rest = p.writeMayShare(r, x.body), writeRest
	}

	if x.shared {
		if app := p.pool.take(rest); app != nil {
			if status, err := x.on(app); status != 0 || r.Context().Err() != nil {
				return status, err
			} else if !repeatable {
				p.pool.hangsUp.Store(true)
				return 0, err
			}
			// The app may have closed the connection just now.
		}
	}
	p.Stall.wait(1)
	app, err := p.pool.connect(r.Context())
	p.Stall.wait(-1)
	if err != nil {
		return 0, fmt.Errorf("connect to app: %w", err)
	}
	return x.on(app)
}

// exchange is one request and its answer on one connection.
type exchange struct {
	proxy   *Proxy
	w       http.ResponseWriter
	r       *http.Request
	visitor *http.ResponseController
	app     *conn
	// body holds a short one, and upload follows a long one.
	body   []byte
	upload *upload
	// shared says that the connection may serve other requests. Otherwise only keepOpen spares the app "Connection: close".
	shared, keepOpen bool
	// status is set once the head of the answer is written.
	status int
}

// on may be called again if it wrote nothing.
func (x *exchange) on(app *conn) (status int, err error) {
	x.app = app
	r := x.r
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
		x.proxy.pool.put(app)
	} else {
		app.discard()
	}
	if err != nil && x.status != 0 {
		err = fmt.Errorf("%w: %w", ErrIncomplete, err)
	}
	return x.status, err
}

func (x *exchange) run() (reusable bool, err error) {
	answer, err := x.roundTrip()
	if err != nil {
		return false, err
	}
	if answer.StatusCode == http.StatusSwitchingProtocols {
		return false, x.tunnel(answer)
	}
	if err := x.relay(answer); err != nil {
		x.visitor.Flush()
		return false, err
	}
	return x.shared && !answer.Close && x.app.reader.Buffered() == 0, nil
}

func (x *exchange) roundTrip() (answer *http.Response, err error) {
	x.proxy.Stall.wait(1)
	if err = x.send(); err != nil {
		err = fmt.Errorf("send request to app: %w", err)
	} else if answer, err = x.receive(); err != nil {
		err = fmt.Errorf("read app's answer: %w", err)
	}
	if x.proxy.Stall.wait(-1); err == nil {
		x.proxy.Stall.Reset()
	}
	return answer, err
}

// past is a deadline that has gone.
var past = time.Unix(1, 0)

// cut ends the reads and writes in progress, even one to a visitor who has stopped reading.
func (x *exchange) cut() {
	x.app.Close()
	x.visitor.SetWriteDeadline(past)
}
