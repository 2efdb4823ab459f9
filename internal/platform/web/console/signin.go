package console

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
)

// enter keeps a session in the browser, and goes on.
func (v *visit) enter(session api.Session, next string) error {
	if session.Token != "" {
		v.setCookie(sessionCookie, session.Token, time.Until(session.ExpiresAt))
	}
	return v.redirect(cmp.Or(session.Next, hosts.LocalPath(next)))
}

func showSignIn(v *visit) error {
	next := hosts.LocalPath(v.query("next"))
	if v.caller.SignedIn() && v.failure == nil {
		return v.redirect(next)
	}
	options, err := ask(v, api.GetSignInOptions, api.None{})
	if err != nil {
		return err
	}
	v.letFormsLeave()
	return v.render(signInPage(v, options, next))
}

func signIn(v *visit) error {
	session, err := ask(v, api.SignInWithPassword, api.PasswordInput{Email: v.field("email"), Password: v.field("password")})
	if err != nil {
		return err
	}
	return v.enter(session, v.query("next"))
}

func signOut(v *visit) error {
	if v.caller.SignedIn() {
		if _, err := ask(v, api.SignOut, api.None{}); err != nil {
			return err
		}
	}
	v.clearCookie(sessionCookie)
	return v.redirect(hosts.LocalPath(v.field("next")))
}

// ssoPath starts single sign-on. That accepts a person's invitations, so it never returns to the link of one.
func ssoPath(next string) string {
	if strings.HasPrefix(next, "/invite/") {
		next = "/"
	}
	return "/sso/start?next=" + url.QueryEscape(next)
}

func startSSO(v *visit) error {
	started, err := ask(v, api.StartSSO, api.None{})
	if err != nil {
		return err
	}
	v.setCookie(flowCookie, started.Flow+" "+hosts.LocalPath(v.query("next")), 15*time.Minute)
	return v.redirect(started.URL)
}

func finishSSO(v *visit) error {
	flow, next, _ := strings.Cut(v.takeCookie(flowCookie), " ")
	session, err := ask(v, api.FinishSSO, api.FinishSSOInput{Flow: flow, State: v.query("state"), Code: v.query("code")})
	if err != nil {
		return err
	}
	return v.enter(session, next)
}
