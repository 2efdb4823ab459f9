package console

import (
	"net/http"
	"net/url"
	"time"
)

const (
	sessionCookie = "session"
	// noticeCookie carries the outcome of a form across its redirect.
	noticeCookie = "notice"
	// flowCookie holds a single sign-on while the browser is away at the provider.
	flowCookie = "sso"
	// probeCookie tells a browser from a link preview, which keeps no cookies.
	probeCookie = "probe"
)

// cookie returns "" if there is none, or more than one: then an app has planted its own.
func (c *Console) cookie(r *http.Request, name string) string {
	cookies := r.CookiesNamed(c.deps.Names.Cookie(name))
	if len(cookies) != 1 {
		return ""
	}
	value, _ := url.QueryUnescape(cookies[0].Value)
	return value
}

func (v *visit) cookie(name string) string { return v.console.cookie(v.r, name) }

func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.console.deps.Names.Cookie(name), Value: url.QueryEscape(value), Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: v.console.deps.Names.Secure(), SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) clearCookie(name string) { v.setCookie(name, "", -time.Second) }

// takeCookie reads a cookie that is good once.
func (v *visit) takeCookie(name string) string {
	value := v.cookie(name)
	if value != "" {
		v.clearCookie(name)
	}
	return value
}
