package console

import (
	"net/http"
	"time"

	"github.com/ghosty/ghosty/api"
)

func (v *visit) linkRef() api.LinkRef { return api.LinkRef{Token: v.r.PathValue("token")} }

func (v *visit) newAccount() api.NewAccountInput {
	return api.NewAccountInput{LinkRef: v.linkRef(), Name: v.field("name"), Password: v.field("password")}
}

// useLink calls the operation that spends a link, and signs the browser in.
func useLink[In any](v *visit, op api.Op[In, api.Session], in In) error {
	session, err := ask(v, op, in)
	if err != nil {
		return err
	}
	return v.enter(session, "/")
}

// showSignInLink signs in at once whoever carries a cookie through a redirect. A chat's link preview does not,
// so it gets a page with a button, and the link stays good.
func showSignInLink(v *visit) error {
	link, err := ask(v, api.GetLink, v.linkRef())
	if err != nil {
		if v.caller.SignedIn() && v.failure == nil { // The same link, opened again.
			return v.redirectWith("/", "That link was already used. You are signed in as "+v.account.Email+".")
		}
		return err
	}
	opened := v.r.Method == http.MethodGet && v.r.Header.Get("Sec-Purpose") == ""
	switch {
	case opened && !v.r.URL.Query().Has("opened"):
		v.setCookie(probeCookie, "kept", time.Minute)
		return v.redirect(v.r.URL.EscapedPath() + "?opened")
	case opened && v.takeCookie(probeCookie) != "":
		return useSignInLink(v)
	}
	return v.render(signInLinkPage(v, link))
}

func useSignInLink(v *visit) error { return useLink(v, api.SignInWithLink, v.linkRef()) }

func showSetup(v *visit) error {
	if _, err := ask(v, api.GetLink, v.linkRef()); err != nil {
		return err
	}
	return v.render(setupPage(v))
}

func setUp(v *visit) error {
	return useLink(v, api.SetUpServer, api.SetUpInput{NewAccountInput: v.newAccount(), Email: v.field("email"), Workspace: v.field("workspace")})
}

func showInvite(v *visit) error {
	link, err := ask(v, api.GetLink, v.linkRef())
	if err != nil {
		return err
	}
	options, err := ask(v, api.GetSignInOptions, api.None{})
	if err != nil {
		return err
	}
	v.letFormsLeave()
	return v.render(invitePage(v, link, options))
}

func acceptInvite(v *visit) error { return useLink(v, api.AcceptInvite, v.newAccount()) }

func showReset(v *visit) error {
	link, err := ask(v, api.GetLink, v.linkRef())
	if err != nil {
		return err
	}
	return v.render(resetPage(v, link))
}

func resetPassword(v *visit) error {
	return useLink(v, api.ResetPassword, api.ResetPasswordInput{LinkRef: v.linkRef(), Password: v.field("password")})
}
