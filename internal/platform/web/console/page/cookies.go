package page

import (
	"net/http"
	"net/url"
	"time"
)

const (
	SessionCookie = "session"
	// noticeCookie and warningCookie carry the outcome of a form across its redirect.
	noticeCookie, warningCookie = "notice", "warning"
)

// cookie returns "" if there is none, or more than one: then an app has planted its own.
func (d Deps) cookie(r *http.Request, name string) string {
	cookies := r.CookiesNamed(d.Names.Cookie(name))
	if len(cookies) != 1 {
		return ""
	}
	value, _ := url.QueryUnescape(cookies[0].Value)
	return value
}

func (r *Request) Cookie(name string) string { return r.deps.cookie(r.HTTP, name) }

func (r *Request) SetCookie(name, value string, life time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name: r.deps.Names.Cookie(name), Value: url.QueryEscape(value), Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: r.deps.Names.Secure(), SameSite: http.SameSiteLaxMode,
	})
}

func (r *Request) ClearCookie(name string) { r.SetCookie(name, "", -time.Second) }

// TakeCookie reads a cookie that is good once.
func (r *Request) TakeCookie(name string) string {
	value := r.Cookie(name)
	if value != "" {
		r.ClearCookie(name)
	}
	return value
}
