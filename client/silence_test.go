package client

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ghosty/ghosty/api"
)

// wire is a listener in memory, so that calls through it follow a test's own clock.
type wire chan net.Conn

func (w wire) Accept() (net.Conn, error) {
	if conn, open := <-w; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (w wire) Close() error   { return nil }
func (w wire) Addr() net.Addr { return &net.TCPAddr{} }

func (w wire) dial(context.Context, string, string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	w <- theirs
	return ours, nil
}

// serve answers every call with a handler. Only a lively server also answers get_server.
func serve(t *testing.T, lively bool, handler http.HandlerFunc) *Client {
	listener, usual := make(wire), HTTP().Transport
	HTTP().Transport = &http.Transport{DialContext: listener.dial, DisableKeepAlives: true}
	t.Cleanup(func() {
		synctest.Wait() // A check on the server may have set out just as the call ended.
		HTTP().Transport = usual
		close(listener)
	})
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != api.Prefix+api.GetServer.Name {
			handler(w, r)
		} else if !lively {
			<-t.Context().Done()
		}
	}))
	return &Client{Server: "http://localhost"}
}

func read(ctx context.Context, c *Client) error {
	_, err := Call(ctx, c, api.Whoami, api.None{})
	return err
}

func upload(ctx context.Context, c *Client) error {
	_, err := Call(ctx, c, api.DeployApp, api.DeployInput{Upload: api.Upload{Content: bytes.NewReader(make([]byte, 1<<20))}})
	return err
}

func download(ctx context.Context, c *Client) error {
	archive, err := Call(ctx, c, api.DownloadCode, api.DownloadCodeInput{})
	if err != nil {
		return err
	}
	defer archive.Body.Close()
	_, err = io.Copy(io.Discard, archive.Body)
	return err
}

func TestACallToASilentServerEnds(t *testing.T) {
	for name, c := range map[string]struct {
		call           func(context.Context, *Client) error
		lively, begins bool
		want           time.Duration
	}{
		"no answer":                {call: read, want: time.Minute},
		"half an answer":           {call: read, begins: true, want: time.Minute},
		"an upload nobody takes":   {call: upload, want: time.Minute},
		"half a download":          {call: download, begins: true, want: time.Minute},
		"one read that is stuck":   {call: read, lively: true, want: 10 * time.Minute},
		"one change that is stuck": {call: upload, lively: true, want: 3 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := serve(t, c.lively, func(w http.ResponseWriter, r *http.Request) {
					if c.begins {
						io.WriteString(w, "{")
						w.(http.Flusher).Flush()
					}
					<-t.Context().Done()
				})
				ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
				defer cancel()
				began := time.Now()
				err := c.call(ctx, client)
				if api.CodeOf(err) != api.CodeServerUnreachable || !strings.Contains(err.Error(), "has not answered") || time.Since(began) != c.want {
					t.Errorf("after %v: %v", time.Since(began), err)
				}
			})
		})
	}
}

func TestASlowCallIsWaitedFor(t *testing.T) {
	for name, c := range map[string]struct {
		call   func(context.Context, *Client) error
		lively bool
		work   func(http.ResponseWriter, *http.Request)
	}{
		"a long wait for news":      {read, true, func(http.ResponseWriter, *http.Request) { time.Sleep(5 * time.Minute) }},
		"a change that takes hours": {upload, true, func(http.ResponseWriter, *http.Request) { time.Sleep(2 * time.Hour) }},
		"an upload that fills the line": {upload, false, func(_ http.ResponseWriter, r *http.Request) {
			for err := error(nil); err == nil; time.Sleep(10 * time.Second) {
				_, err = io.CopyN(io.Discard, r.Body, 8<<10)
			}
		}},
		"a download that fills the line": {download, false, func(w http.ResponseWriter, _ *http.Request) {
			for range 300 {
				io.WriteString(w, " ")
				w.(http.Flusher).Flush()
				time.Sleep(50 * time.Second)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := serve(t, c.lively, func(w http.ResponseWriter, r *http.Request) {
					c.work(w, r)
					io.Copy(io.Discard, r.Body)
					io.WriteString(w, "{}")
				})
				if err := c.call(t.Context(), client); err != nil {
					t.Error(err)
				}
			})
		})
	}
}
