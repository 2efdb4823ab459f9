package edge

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestARememberedSignInIsCheckedAgainOnceTheAppsAccessHasChanged(t *testing.T) {
	remembered := &session{AppSession: store.AppSession{ExpiresAt: store.Now().Add(time.Hour)}, under: appconfig.AccessWorkspace}
	s := &sessions{db: storetest.SQLite(t), byToken: map[string]*session{"token": remembered}}
	for access, want := range map[appconfig.Access]*session{appconfig.AccessWorkspace: remembered, appconfig.AccessInvited: nil} {
		if got, err := s.find(t.Context(), "token", access); got != want || err != nil {
			t.Errorf("under %s: got %v, %v", access, got, err)
		}
	}
}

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

func TestNoSharedCacheKeepsAnAnswerToSomeoneSignedIn(t *testing.T) {
	for who, want := range map[*session]string{nil: "max-age=60 60", {}: "max-age=60,private "} {
		w := httptest.NewRecorder()
		w.Header().Set("Cache-Control", "max-age=60")
		w.Header().Set("X-Accel-Expires", "60")
		q := &request{ResponseWriter: w, session: who}
		q.record.Status = http.StatusOK // It has been recorded.
		q.WriteHeader(http.StatusOK)
		if got := strings.Join(w.Header()["Cache-Control"], ",") + " " + w.Header().Get("X-Accel-Expires"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
