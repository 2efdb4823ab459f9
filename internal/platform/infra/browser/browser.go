package browser

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

const (
	memoryMB = 1024
	// maxDeciding bounds the requests of a page that wait to be let through.
	maxDeciding = 2000
)

// site is the one origin that a browser is for.
type site struct{ owner, scheme, host string }

func (s site) origin() string { return s.scheme + "://" + s.host }

// browser is a running Chromium. It makes one visit at a time.
type browser struct {
	devtools
	site    site
	process runner.Process
	printed lastWords
	// tab is nil between visits, when nothing gets through.
	tab      atomic.Pointer[tab]
	deciding atomic.Int32
	// idleSince is guarded by the pool's lock.
	idleSince time.Time
}

func launch(ctx context.Context, r runner.Runner, program program, s site) (*browser, error) {
	input, commands := io.Pipe()
	replies, output := io.Pipe()
	b := &browser{site: s, devtools: devtools{out: commands, ended: make(chan struct{}), waiting: map[int64]chan gjson.Result{}}}
	hostname := (&url.URL{Host: s.host}).Hostname()
	certificate, pin, err := selfSigned(hostname)
	if err != nil {
		return nil, fmt.Errorf("make certificate: %w", err)
	}
	server := &http.Server{Handler: b, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	spec := runner.Spec{
		Owner: s.owner, Command: command, Image: program.image, Limits: runner.Limits{MemoryMB: memoryMB},
		Env:   []string{"BROWSER=" + program.path, "SITE_HOST=" + hostname, "SITE_KEY=" + pin},
		Stdin: input, Stdout: output, Stderr: &b.printed,
		Services: []runner.Service{{
			Env: func(address string) []string { return []string{"SITE_ADDRESS=" + address} },
			Serve: func(listener net.Listener) {
				if s.scheme == "https" {
					listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
				}
				server.Serve(listener)
				server.Close()
			},
		}},
	}
	if !strings.HasPrefix(program.path, "/usr/") {
		spec.Tools = []runner.Tool{{Root: filepath.Dir(program.path)}}
	}
	if b.process, err = r.Start(ctx, spec); err != nil {
		return nil, fmt.Errorf("start browser: %w", err)
	}
	go func() {
		b.read(replies, b.event)
		replies.Close()
		commands.Close()
		b.stop()
	}()
	go func() {
		<-b.process.Done()
		output.Close()
	}()
	// On the browser itself, this covers frames and workers too.
	if _, err := b.call(ctx, "", "Fetch.enable", nil); err != nil {
		return nil, b.explain(err)
	}
	return b, nil
}

// selfSigned returns a certificate for one browser to reach its site with, and the pin by which it accepts that alone.
func selfSigned(host string) (certificate tls.Certificate, pin string, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return certificate, "", err
	}
	template := &x509.Certificate{DNSNames: []string{host}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return certificate, "", err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	digest := sha256.Sum256(public)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, base64.StdEncoding.EncodeToString(digest[:]), err
}

func (b *browser) stop() { b.process.Stop(0) }

func (b *browser) running() bool {
	select {
	case <-b.ended:
		return false
	default:
		return true
	}
}

// explain ends the browser, and adds to an error what its end tells.
func (b *browser) explain(err error) error {
	b.stop()
	switch {
	case err != nil && b.process.Exit().OutOfMemory:
		return fmt.Errorf("the browser used up its %d MB of memory", memoryMB)
	case errors.Is(err, errEnded):
		return fmt.Errorf("%w: %s", err, &b.printed)
	}
	return err
}

// ServeHTTP answers the browser's requests for its site. It believes nothing that the browser decided.
func (b *browser) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t, origin := b.tab.Load(), r.Header.Get("Origin")
	if t == nil || r.Host != b.site.host || origin != "" && origin != b.site.origin() && r.Header.Get("Sec-Fetch-Site") != "same-origin" {
		http.Error(w, "Only the page that is being visited may ask.", http.StatusForbidden)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(t.life, cancel)()
	if t.ReadOnly && (writes(r.Method) || r.Header.Get("Upgrade") != "") {
		t.held.Store(true)
		<-ctx.Done()
		panic(http.ErrAbortHandler)
	}
	t.Site.ServeHTTP(w, r.WithContext(ctx))
}

func writes(method string) bool {
	return method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
}

func (b *browser) event(session, method string, details gjson.Result) {
	t := b.tab.Load()
	if method != "Fetch.requestPaused" {
		if t != nil && session == t.session {
			t.event(method, details)
		}
	} else if b.deciding.Add(1) <= maxDeciding {
		go b.decide(t, details)
	} else {
		b.deciding.Add(-1)
	}
}

// decide lets a request go, or not. One that is held back gets no answer at all, so that the page has no failure to throw about.
func (b *browser) decide(t *tab, paused gjson.Result) {
	defer b.deciding.Add(-1)
	method, with := "Fetch.failRequest", params{"requestId": paused.Get("requestId").String(), "errorReason": "ConnectionRefused"}
	address, err := url.Parse(paused.Get("request.url").String())
	switch {
	case t == nil:
	case t.ReadOnly && writes(paused.Get("request.method").String()):
		t.held.Store(true)
		<-t.life.Done()
	case err == nil && (address.Host == b.site.host || !isLoopback(address.Hostname())):
		method = "Fetch.continueRequest"
		delete(with, "errorReason")
	}
	b.call(context.Background(), "", method, with) // It fails if the page has dropped the request.
}

// isLoopback reports a host that means the visitor's own computer, where a visitor has nothing running.
func isLoopback(host string) bool {
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback() || net.ParseIP(host).IsUnspecified()
}
