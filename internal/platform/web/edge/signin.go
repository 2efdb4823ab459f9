package edge

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/access"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// The console's cookie never leaves the console's host. An app's host gets its own in three steps:
//
//  1. The app's host marks the browser with a random cookie, and sends it to openPath with the mark's hash.
//  2. The console's host checks who is signed in, and sends it to enterPath with a code made for that mark.
//  3. The app's host trades the code and the mark for a session cookie, and sends it to the page it asked for.
//
// So a code is of no use to anyone who sees it, and nobody can sign another's browser in as themselves.
const (
	openPath  = "/open"
	enterPath = "/.ghosty/enter"
	// signInPath lets a public app ask who its visitor is.
	signInPath = "/.ghosty/sign-in"

	consoleSignInPath = "/sign-in"

	// markLife leaves time to accept an invitation or reset a password on the way.
	markLife = 24 * time.Hour
	codeLife = time.Minute
	// sessionCookieLife only has to outlast the console session.
	sessionCookieLife = 365 * 24 * time.Hour
)

func (e *Edge) sendToConsole(w http.ResponseWriter, r *http.Request, host, to string) {
	mark := newToken()
	if marks := e.marks(r); len(marks) > 0 {
		mark = marks[0]
	}
	e.setCookie(w, e.markCookie(mark), mark, markLife)
	redirect(w, e.Names.Console()+openPath, url.Values{"host": {host}, "mark": {digest(mark)}, "to": {hosts.LocalPath(to)}})
}

func (e *Edge) open(w http.ResponseWriter, r *http.Request) {
	caller, err := e.Caller(r)
	if api.CodeOf(err) == api.CodeNotSignedIn {
		redirect(w, e.Names.Console()+consoleSignInPath, url.Values{"next": {r.URL.RequestURI()}})
		return
	} else if err != nil {
		fail(w, r, err)
		return
	}

	query := r.URL.Query()
	host, to := query.Get("host"), hosts.LocalPath(query.Get("to"))
	site, allowed := e.Sites.ByHost(host), false
	if site != nil {
		_, allowed, err = access.Visitor(r.Context(), e.DB, site.Route().AppID, caller.Person.ID)
	}
	if err != nil {
		fail(w, r, err)
		return
	}
	if !allowed {
		privatePage(caller.Person.Email, e.Names.Console()).show(w, r)
		return
	}
	route := site.Route()
	if mark, err := hex.DecodeString(query.Get("mark")); err != nil || len(mark) != sha256.Size {
		redirect(w, e.Names.Origin(host)+signInPath, url.Values{"to": {to}})
		return
	}

	code := newToken()
	err = e.DB.Tx(r.Context(), func(q *store.Queries) error {
		return q.CreateAppSession(r.Context(), store.AppSession{
			TokenHash: digest(code), SessionID: caller.CredentialID, AppID: route.AppID, Host: host,
			BrowserHash: query.Get("mark"), ExpiresAt: store.Now().Add(codeLife),
		})
	})
	if err != nil {
		fail(w, r, err)
		return
	}
	redirect(w, e.Names.Origin(host)+enterPath, url.Values{"code": {code}, "mark": {query.Get("mark")}, "to": {to}})
}

func (e *Edge) enter(w http.ResponseWriter, r *http.Request, host string) {
	query := r.URL.Query()
	to, token := hosts.LocalPath(query.Get("to")), newToken()
	err := store.ErrNotFound
	if slices.ContainsFunc(e.marks(r), func(mark string) bool { return digest(mark) == query.Get("mark") }) {
		err = e.DB.RedeemAppSession(r.Context(), digest(query.Get("code")), host, query.Get("mark"), digest(token))
	}
	switch {
	case err == nil:
		e.setCookie(w, e.sessionCookie, token, sessionCookieLife)
		redirect(w, to, nil)
	case !errors.Is(err, store.ErrNotFound):
		fail(w, r, err)
	default:
		// Starting over by itself would loop for ever in a browser that keeps no cookies.
		expiredPage(to).show(w, r)
	}
}

// markCookie names each mark differently, so that tabs which open together do not overwrite each other's.
func (e *Edge) markCookie(mark string) string { return e.Names.Cookie("mark_" + digest(mark)[:8]) }

func (e *Edge) marks(r *http.Request) (marks []string) {
	for _, cookie := range r.Cookies() {
		if cookie.Name == e.markCookie(cookie.Value) {
			marks = append(marks, cookie.Value)
		}
	}
	return marks
}

func (e *Edge) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: e.Names.Secure(), SameSite: http.SameSiteLaxMode,
	})
}

func redirect(w http.ResponseWriter, to string, query url.Values) {
	if query != nil {
		to += "?" + query.Encode()
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusFound)
}
