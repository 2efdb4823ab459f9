package bridge

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

const (
	token        = "a+b/c= d&e"
	escapedToken = "a%2Bb%2Fc%3D%20d%26e"
)

// bothTransports runs a test for WebSocket and for HTTP. via turns a WebSocket address into the one to use.
func bothTransports(t *testing.T, test func(t *testing.T, via func(string) string)) {
	t.Parallel()
	t.Run("websocket", func(t *testing.T) { test(t, func(address string) string { return address }) })
	t.Run("http", func(t *testing.T) { test(t, overHTTP) })
}

// greeter answers initialize on either transport.
func greeter(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Header.Get("Upgrade") != "":
		upgrade(greet)(w, r)
	case r.Method == http.MethodPost:
		w.Header().Set(connectionHeader, "c1")
		fmt.Fprint(w, welcome)
	case r.Method == http.MethodGet:
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

func (e *editor) expectGreeting() {
	e.t.Helper()
	e.send(hello)
	e.expect(welcome)
	e.input.Close()
	e.expectEnd(false)
}

func (e *editor) expectRefusal(words ...string) {
	e.t.Helper()
	e.send(hello)
	e.expectError("1", words...)
	e.expectEnd(true)
}

func TestTheTokenGoesWhereTheSettingSays(t *testing.T) {
	bothTransports(t, func(t *testing.T, via func(string) string) {
		for _, test := range []struct{ auth, variable, query, wantQuery, wantHeader string }{
			{"", token, "?z=%7e&a=1", "z=%7e&a=1&token=" + escapedToken, "Bearer " + token},
			{"header", token + "\r\n", "?token=old&a=1", "a=1", "Bearer " + token},
			{"Query", token, "", "token=" + escapedToken, ""},
			{"", "", "?token=" + escapedToken, "token=" + escapedToken, "Bearer " + token},
			{"", "", "", "", ""},
		} {
			address := listen(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.RawQuery != test.wantQuery || r.Header.Get("Authorization") != test.wantHeader {
					t.Errorf("%+v: got %q and %q", test, r.URL.RawQuery, r.Header.Get("Authorization"))
				}
				greeter(w, r)
			})
			startBridge(t, via(address)+test.query, env{"GHOSTY_ACP_TOKEN": test.variable, "GHOSTY_ACP_AUTH": test.auth}).expectGreeting()
		}
	})
}

func TestATokenThatTheServerEchoesIsHidden(t *testing.T) {
	bothTransports(t, func(t *testing.T, via func(string) string) {
		address := via(listen(t, func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.URL.RawQuery+" "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		}))
		const want = "(HTTP 401: token=••• Bearer •••)"
		startBridge(t, address, env{"GHOSTY_ACP_TOKEN": token}).expectRefusal("rejected (1006)", "credential", want)
		startBridge(t, address+"?token="+escapedToken, env{"GHOSTY_ACP_LANG": "es"}).expectRefusal("rechazado (1006)", want)
	})
}

func TestEachFailureToConnectIsNamed(t *testing.T) {
	bothTransports(t, func(t *testing.T, via func(string) string) {
		secure := httptest.NewUnstartedServer(http.HandlerFunc(greeter))
		secure.Config.ErrorLog = log.New(io.Discard, "", 0)
		secure.StartTLS()
		defer secure.Close()
		secureAddress := via(strings.Replace(secure.URL, "http", "ws", 1))
		startBridge(t, secureAddress, nil).expectRefusal("TLS certificate", "GHOSTY_ACP_CA")

		authority := filepath.Join(t.TempDir(), "ca.pem")
		if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
			t.Fatal(err)
		}
		startBridge(t, secureAddress, env{"GHOSTY_ACP_CA": authority}).expectGreeting()

		startBridge(t, via(strings.Replace(listen(t, greeter), "ws", "wss", 1)), nil).expectRefusal("does not speak TLS")
		startBridge(t, via(listen(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") })), nil).
			expectRefusal("(HTTP 200). Check the path")
		startBridge(t, via(listen(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(wire.AwakeHeader, "1")
			http.NotFound(w, r)
		})), nil).expectRefusal("404", "Check the path")
		startBridge(t, via(listen(t, http.NotFound)), nil, func(c *config) { c.missingLimit, c.wakeLimit = time.Millisecond, time.Hour }).
			expectRefusal("rejected (1006)", "404", "Check the path")

		startBridge(t, via("ws://"+closedPort(t)), nil).expectRefusal("connection refused")
	})
}

// closedPort returns a loopback address that refuses connections. It is the local end of an open connection, so no
// other test can start listening there.
func closedPort(t *testing.T) string {
	server := httptest.NewServer(nil)
	t.Cleanup(server.Close)
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

func TestAnUnknownNameIsBlamedOnDNS(t *testing.T) {
	address, _ := parseAddress("wss://agent.localhost/acp")
	failure := &net.OpError{Op: "dial", Err: &net.DNSError{Name: "agent.localhost", IsTimeout: true}}
	got := newReporter(io.Discard, env{"LANG": "C"}.get).text(diagnose(endpoint{url: address}, failure))
	if !strings.Contains(got, "agent.localhost was not found (DNS)") {
		t.Errorf("got %q", got)
	}
}

func TestASleepingHostIsWaitedForWithItsCookie(t *testing.T) {
	bothTransports(t, func(t *testing.T, via func(string) string) {
		var attempts atomic.Int64
		address := listen(t, func(w http.ResponseWriter, r *http.Request) {
			switch attempts.Add(1) {
			case 1:
				http.SetCookie(w, &http.Cookie{Name: "machine", Value: "m7"})
				w.WriteHeader(http.StatusServiceUnavailable)
			case 2:
				w.WriteHeader(http.StatusNotFound)
			case 3:
				panic(http.ErrAbortHandler)
			default:
				if r.Header.Get("Cookie") != "machine=m7" {
					t.Errorf("cookie %q", r.Header.Get("Cookie"))
				}
				greeter(w, r)
			}
		})
		e := startBridge(t, via(strings.Replace(address, "127.0.0.1", "agent.demo.localhost", 1)), env{"GHOSTY_ACP_LANG": "es"})
		e.expectGreeting()
		if strings.Count(e.stderr.String(), "la máquina estaba en reposo…") != 1 {
			t.Errorf("stderr: %s", &e.stderr)
		}
	})
}

func TestAServerThatKeepsHangingUpHasRefused(t *testing.T) {
	bothTransports(t, func(t *testing.T, via func(string) string) {
		address := listen(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		startBridge(t, via(address), env{"GHOSTY_ACP_LANG": "es"}, func(c *config) { c.hangUpLimit, c.wakeLimit = time.Millisecond, time.Hour }).
			expectRefusal("rechazado (1006)", "GHOSTY_ACP_TOKEN")
	})
}

func TestARefusalNeedNotEnd(t *testing.T) {
	bothTransports(t, func(t *testing.T, via func(string) string) {
		address := listen(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusUnauthorized)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
		startBridge(t, via(address), nil, func(c *config) { c.wakeLimit = time.Hour }).expectRefusal("HTTP 401", "credential")
	})
}

func TestAHostThatNeverAnswersIsGivenUp(t *testing.T) {
	bothTransports(t, func(t *testing.T, via func(string) string) {
		address := listen(t, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		})
		startBridge(t, via(address), nil, func(c *config) { c.wakeLimit = 300 * time.Millisecond }).expectRefusal("did not answer in time")
	})
}

func TestTheTokenFollowsARedirectOnlyToTheSameHost(t *testing.T) {
	bothTransports(t, func(t *testing.T, via func(string) string) {
		other := overHTTP(listen(t, func(w http.ResponseWriter, r *http.Request) {
			if seen := fmt.Sprint(r.URL, r.Header); strings.Contains(seen, token) || strings.Contains(seen, escapedToken) {
				t.Errorf("another host saw %s", seen)
			}
			w.WriteHeader(http.StatusUnauthorized)
		}))
		address := via(listen(t, func(w http.ResponseWriter, r *http.Request) {
			locations := map[string]string{
				"/acp/near":    "/acp",
				"/acp/far":     other + "?" + r.URL.RawQuery,
				"/acp/renamed": other + "?next=" + escapedToken,
				"/acp/loop":    "/acp/loop",
			}
			if location := locations[r.URL.Path]; location != "" {
				http.Redirect(w, r, location, http.StatusTemporaryRedirect)
			} else if r.URL.Query().Get("token") == token {
				greeter(w, r)
			}
		}))
		variables := env{"GHOSTY_ACP_TOKEN": token}
		startBridge(t, address+"/near", variables).expectGreeting()
		startBridge(t, address+"/far", variables).expectRefusal("never sent on to another host")
		startBridge(t, address+"/renamed", variables).expectRefusal("not safe to follow")
		startBridge(t, address+"/loop", variables).expectRefusal("loop")
	})
}

func TestARedirectNeverDropsEncryption(t *testing.T) {
	address, _ := parseAddress("wss://agent.example.com/acp")
	if _, err := (endpoint{url: address}).redirect("http://agent.example.com/acp"); err == nil {
		t.Error("followed")
	}
}
