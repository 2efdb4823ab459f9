package page

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/clip"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// ContentPolicy is every page's content security policy, apart from where its forms may lead.
const ContentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"

const (
	// FastPoll is for a page that is cheap to make or has something under way, and SlowPoll for any other.
	FastPoll, SlowPoll = 3 * time.Second, 15 * time.Second
	// LongPollSeconds is how long a page's request for updates stays open. Over plain HTTP a browser allows only six
	// at once, so a tab that has been hidden must soon let go of its own.
	LongPollSeconds = 5
	// LongPollPause keeps a busy log from being asked for without rest.
	LongPollPause = 200 * time.Millisecond
)

// Request is a browser's request, with what its scope has found.
type Request struct {
	deps Deps
	w    http.ResponseWriter
	HTTP *http.Request

	Caller    ops.Caller
	Account   api.Account
	Workspace api.Membership
	App       api.AppDetails
	// Backups is set for a server administrator.
	Backups api.Backups
	// Unseen counts the caller's new notifications.
	Unseen int

	// Failure is why the form just sent did not work, and notice what the one before the redirect did.
	Failure *api.Error
	notice  string
	// warning is what that form left wrong.
	warning string
}

// Call calls an operation as whoever is signed in.
func Call[In, Out any](r *Request, op api.Op[In, Out], in In) (Out, error) {
	return ops.Invoke(r.HTTP.Context(), r.deps.Registry, r.Caller, op, in)
}

// Show calls an operation and renders its result.
func Show[In, Out any](r *Request, op api.Op[In, Out], in In, view func(*Request, Out) templ.Component) error {
	out, err := Call(r, op, in)
	if err != nil {
		return err
	}
	return r.Render(view(r, out))
}

// Submit calls an operation, then shows the page afresh with a notice, and with the caveat that its result may have.
func Submit[In, Out any](r *Request, op api.Op[In, Out], in In, notice string) error {
	out, err := Call(r, op, in)
	if err != nil {
		return err
	}
	if result, ok := any(out).(interface{ Caveat() string }); ok {
		r.Warn(result.Caveat())
	}
	return r.Reload(notice)
}

// Reload shows the page afresh with a notice.
func (r *Request) Reload(notice string) error {
	return r.RedirectWithNotice(r.HTTP.URL.EscapedPath(), notice)
}

// Field is a value of the posted form.
func (r *Request) Field(name string) string { return r.HTTP.PostForm.Get(name) }

func (r *Request) Query(name string) string { return r.HTTP.URL.Query().Get(name) }

// Polling reports whether the request comes from a page that is open already, to bring its fragments up to date.
func (r *Request) Polling() bool { return r.HTTP.Header.Get("Ghosty-Following") != "" }

// Failed reports whether the page is being shown again because one of its forms did not work.
func (r *Request) Failed(action string) bool { return r.Failure != nil && r.Field("do") == action }

// Submitted is what a form's field should hold: what was typed if the form failed, and otherwise its usual value.
func (r *Request) Submitted(action, name, usual string) string {
	if r.Failed(action) {
		return r.Field(name)
	}
	return usual
}

func (r *Request) AppRef() api.AppRef { return api.AppRef{AppID: r.App.ID} }

func (r *Request) Confirmation() api.Confirmation {
	return api.Confirmation{Confirm: r.Field("confirm")}
}

func (r *Request) WorkspacePath() string { return "/w/" + r.Workspace.Name }

func (r *Request) AppPath(app string) string { return r.WorkspacePath() + "/apps/" + app }

// ServerURL is the address that people give to the CLI.
func (r *Request) ServerURL() string { return r.deps.Names.Console() }

func (r *Request) Render(view templ.Component) error {
	if !r.Polling() { // The notice is for the page that a person is about to see.
		r.notice, r.warning = r.TakeCookie(noticeCookie), r.TakeCookie(warningCookie)
	}
	var html bytes.Buffer
	if err := view.Render(r.HTTP.Context(), &html); err != nil {
		return fmt.Errorf("render page: %w", err)
	}
	result := response{Status: http.StatusOK, Policy: r.w.Header().Get("Content-Security-Policy"), HTML: html.String()}
	if r.Failure != nil {
		result.Status = r.Failure.Code.Status()
	}
	if !r.redirectToResult(result) {
		result.write(r.w)
	}
	return nil
}

func (r *Request) Redirect(to string) error {
	http.Redirect(r.w, r.HTTP, to, http.StatusSeeOther)
	return nil
}

func (r *Request) RedirectWithNotice(to, notice string) error {
	r.SetCookie(noticeCookie, notice, time.Minute)
	return r.Redirect(to)
}

// Warn adds to the notice after a redirect, and makes a warning of it. With no text it does nothing.
func (r *Request) Warn(text string) {
	const fitsInACookie = 1200
	if text = strings.TrimSpace(text); text != "" {
		r.SetCookie(warningCookie, clip.Marked(text, fitsInACookie), time.Minute)
	}
}

// AllowFormRedirects is for a page whose form ends at an app or at the CLI. Browsers apply form-action to every
// redirect that follows a form, and an app may send its visitor on to anywhere.
func (r *Request) AllowFormRedirects() { r.w.Header().Set("Content-Security-Policy", ContentPolicy) }

// fail answers for a page that cannot be shown.
func (r *Request) fail(failure *api.Error) {
	if failure.Code == api.CodeNotSignedIn {
		r.Redirect(SignInPath(r.HTTP.URL.RequestURI()))
		return
	}
	r.Failure = failure
	if err := r.Render(problemPage(r)); err != nil {
		http.Error(r.w, failure.Message, failure.Code.Status())
	}
}

func SignInPath(next string) string {
	if next == "/" {
		return "/sign-in"
	}
	return "/sign-in?next=" + url.QueryEscape(next)
}

// Download answers with a file to save. Whatever it holds, a browser never shows it as a page of the console.
func Download[In any](r *Request, op api.Op[In, api.Download], in In, name string) error {
	return send(r, op, in, "application/octet-stream", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// Picture answers with a JPEG, for a page to show.
func Picture[In any](r *Request, op api.Op[In, api.Download], in In) error {
	return send(r, op, in, "image/jpeg", "inline")
}

func send[In any](r *Request, op api.Op[In, api.Download], in In, contentType, disposition string) error {
	file, err := Call(r, op, in)
	if err != nil {
		return err
	}
	defer file.Body.Close()
	r.w.Header().Set("Content-Type", contentType)
	r.w.Header().Set("Content-Disposition", disposition)
	if _, err := io.Copy(r.w, file.Body); err != nil {
		panic(http.ErrAbortHandler) // Break the connection, or half a file would pass for a whole one.
	}
	return nil
}

func (r *Request) PersonRef() api.PersonRef { return api.PersonRef{Email: r.HTTP.PathValue("email")} }
