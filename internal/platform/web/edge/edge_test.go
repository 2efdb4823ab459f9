package edge

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
)

func TestOnlyATrustedProxyIsBelievedAboutTheVisitor(t *testing.T) {
	e := &Edge{Options: Options{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}}
	for _, c := range []struct{ peer, claimed, want string }{
		{"192.0.2.1:5", "198.51.100.1", "192.0.2.1:5"},
		{"10.0.0.1:5", "198.51.100.1, 192.0.2.1, 10.0.0.2", "192.0.2.1:5"},
		{"10.0.0.1:5", "2001:db8::1", "[2001:db8::1]:5"},
		{"10.0.0.1:5", "unknown", "10.0.0.1:5"},
	} {
		if got := e.visitorAddress(&http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.claimed}}}); got != c.want {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestAMethodThatHoldsAPathIsRefused(t *testing.T) {
	w := httptest.NewRecorder()
	r := httptest.NewRequest(http.MethodGet, "http://app.demo.localhost/hooks", nil)
	r.Method = "GET /admin"
	if (&Edge{appSuffix: ".localhost"}).ServeHTTP(w, r); w.Code != http.StatusBadRequest {
		t.Errorf("got %d", w.Code)
	}
}
