package console

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/a-h/templ"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// visit is one request, with what its scope has found.
type visit struct {
	console *Console
	w       http.ResponseWriter
	r       *http.Request

	caller    ops.Caller
	account   api.Account
	workspace api.Membership
	app       api.AppDetails
	// unseen counts the visitor's new notifications.
	unseen int

	// failure is why the form just sent did not work, and notice what the one before the redirect did.
	failure *api.Error
	notice  string
}

// ask calls an operation as the visitor.
func ask[In, Out any](v *visit, op api.Op[In, Out], in In) (Out, error) {
	return ops.Invoke(v.r.Context(), v.console.deps.Registry, v.caller, op, in)
}

// act calls an operation, then shows the page afresh with a notice.
func act[In, Out any](v *visit, op api.Op[In, Out], in In, notice string) error {
	if _, err := ask(v, op, in); err != nil {
		return err
	}
	return v.done(notice)
}

// done shows the page afresh with a notice.
func (v *visit) done(notice string) error { return v.redirectWith(v.r.URL.EscapedPath(), notice) }

// field is a value of the posted form.
func (v *visit) field(name string) string { return v.r.PostForm.Get(name) }

func (v *visit) query(name string) string { return v.r.URL.Query().Get(name) }

// following reports whether the request comes from a page that is open already, to bring its parts up to date.
func (v *visit) following() bool { return v.r.Header.Get("Ghosty-Following") != "" }

// failed reports whether the page is being shown again because one of its forms did not work.
func (v *visit) failed(action string) bool { return v.failure != nil && v.field("do") == action }

// typed is what a form's field should hold: what was typed if the form failed, and otherwise its usual value.
func (v *visit) typed(action, name, usual string) string {
	if v.failed(action) {
		return v.field(name)
	}
	return usual
}

func (v *visit) appRef() api.AppRef { return api.AppRef{AppID: v.app.ID} }

func (v *visit) confirmation() api.Confirmation { return api.Confirmation{Confirm: v.field("confirm")} }

func (v *visit) workspacePath() string { return "/w/" + v.workspace.Name }

func (v *visit) appPath(app string) string { return v.workspacePath() + "/apps/" + app }

// serverURL is the address that people give to the CLI.
func (v *visit) serverURL() string { return v.console.deps.Names.Console() }

func (v *visit) render(page templ.Component) error {
	if !v.following() { // The notice is for the page that a person is about to see.
		v.notice = v.takeCookie(noticeCookie)
	}
	var html bytes.Buffer
	if err := page.Render(v.r.Context(), &html); err != nil {
		return fmt.Errorf("render page: %w", err)
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if v.failure != nil {
		v.w.WriteHeader(v.failure.Code.Status())
	}
	html.WriteTo(v.w) // If this fails, nobody is left to tell.
	return nil
}

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

func (v *visit) redirectWith(to, notice string) error {
	v.setCookie(noticeCookie, notice, time.Minute)
	return v.redirect(to)
}

// letFormsLeave is for a page whose form ends at an app or at the CLI. Browsers apply form-action to every
// redirect that follows a form, and an app may send its visitor on to anywhere.
func (v *visit) letFormsLeave() { v.w.Header().Set("Content-Security-Policy", contentPolicy) }

// fail answers for a page that cannot be shown.
func (v *visit) fail(failure *api.Error) {
	if failure.Code == api.CodeNotSignedIn {
		v.redirect(signInPath(v.r.URL.RequestURI()))
		return
	}
	v.failure = failure
	if err := v.render(problemPage(v)); err != nil {
		http.Error(v.w, failure.Message, failure.Code.Status())
	}
}

func signInPath(next string) string {
	if next == "/" {
		return "/sign-in"
	}
	return "/sign-in?next=" + url.QueryEscape(next)
}
