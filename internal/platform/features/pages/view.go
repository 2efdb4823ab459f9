package pages

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/clip"
	"github.com/ghosty/ghosty/internal/forward"
	"github.com/ghosty/ghosty/internal/platform/infra/browser"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	// viewTime is under the minute that most assistants allow a tool.
	viewTime                         = 50 * time.Second
	minWidth, desktopWidth, maxWidth = 240, 1280, 1920
	maxSteps, maxText, maxLine       = 20, 64 << 10, 400

	// InstallBrowser is the remedy for a server without one.
	InstallBrowser = "The server's administrator can install Chromium (`apt install chromium` on Debian) or Google Chrome, or name its program with --chromium."
)

func (s *Service) view(ctx context.Context, call *ops.Call, in api.ViewPageInput) (api.PageView, error) {
	site, err := s.Traffic.FindSite(call, in.Preview)
	if err != nil {
		return api.PageView{}, err
	}
	if s.Sites.Status(call.App.ID, in.Preview) == api.AppNotDeployed {
		return api.PageView{}, api.Errorf(api.CodeNotDeployed, "No version of %s is running there yet.", call.App.Name).Then("Deploy one with `ghosty deploy`.")
	}
	in.Path, in.Width = strings.TrimPrefix(strings.TrimSpace(in.Path), site.Route().URL), cmp.Or(in.Width, desktopWidth)
	in.As = strings.ToLower(strings.TrimSpace(in.As))
	if err := checkInput(in); err != nil {
		return api.PageView{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, viewTime)
	defer cancel()
	v, err := s.newVisitor(ctx, site, call.Person)
	if err != nil {
		return api.PageView{}, err
	}
	v.assistant = cmp.Or(call.Assistant, "Terminal")
	if in.As != "" {
		v.identity = forward.NewIdentity("example-"+in.As, in.As+"@example.com", "Example "+in.As, in.As)
	}
	page, err := v.open(ctx, "/"+strings.TrimPrefix(in.Path, "/"), browser.Visit{Width: in.Width, Steps: in.Steps})
	if err != nil {
		next := "Try again, or read the page's HTML with `ghosty request PATH`."
		if errors.Is(err, browser.ErrNone) {
			next = InstallBrowser + " Until then, `ghosty request PATH` shows the page's HTML."
		}
		return api.PageView{}, api.Errorf(api.CodePageNotChecked, "%s", v.notChecked(err).Cause).Then("%s", next)
	}
	return v.present(ctx, page), nil
}

func checkInput(in api.ViewPageInput) error {
	switch address, err := url.Parse(in.Path); {
	case err != nil || address.Scheme != "" || address.Host != "":
		return api.Errorf(api.CodeInvalidInput, "That is not a path on this app.").Then("Give one such as /orders?page=2.")
	case in.Width < minWidth || in.Width > maxWidth:
		return api.Errorf(api.CodeInvalidInput, "The width is from %d to %d pixels.", minWidth, maxWidth).Then("Give 390 for a phone, or none for a desktop.")
	case in.As != "" && in.As != "member" && in.As != "viewer":
		return api.Errorf(api.CodeInvalidInput, "A page can be seen as a member or as a viewer.").Then("Give one of those two words.")
	case in.As != "" && in.Preview == "":
		return api.Errorf(api.CodeInvalidInput, "The live app is only ever opened as yourself.").Then("Make a preview with `ghosty preview`, and view that as a %s.", in.As)
	case len(in.Steps) > maxSteps:
		return api.Errorf(api.CodeInvalidInput, "A visit takes at most %d steps.", maxSteps).Then("Start from a path that is nearer to what you want to see.")
	}
	for i, step := range in.Steps {
		kinds := 0
		for _, name := range []string{step.Click, step.Fill, step.WaitFor} {
			kinds += min(len(strings.TrimSpace(name)), 1)
		}
		if kinds != 1 || step.With != "" && step.Fill == "" {
			return api.Errorf(api.CodeInvalidInput, "Step %d is not one thing to do.", i+1).Then(`A step is {"click":NAME}, {"fill":LABEL,"with":TEXT} or {"wait_for":TEXT}.`)
		}
	}
	return nil
}

// line redacts a text of the page, and only then cuts it, so that no part of a secret is left.
func (v *visitor) line(text string) string {
	return clip.Marked(strings.Join(strings.Fields(v.redactor.String(text)), " "), maxLine)
}

func (v *visitor) present(ctx context.Context, page *browser.Page) api.PageView {
	text, sources := v.redactor.String(page.Text), v.sources(ctx)
	view := api.PageView{
		URL: v.line(page.URL), Status: page.Status, Title: v.line(page.Title), Text: clip.To(text, maxText), Truncated: len(text) > maxText,
		Errors: sources.locate(ctx, page.Uncaught), Console: sources.locate(ctx, page.Logged), FailedRequests: v.requests(page.Failed),
		FailedStep: v.line(page.FailedStep), Screenshot: page.Screenshot,
	}
	switch {
	case page.Frozen:
		view.Notes = append(view.Notes, causeFrozen)
	case page.Screenshot == nil:
		view.Notes = append(view.Notes, "There is no screenshot, because the page shows a stored secret.")
	case page.Blank:
		view.Notes = append(view.Notes, causeBlank)
	}
	if page.Loading {
		view.Notes = append(view.Notes, "The page was still waiting for a request. A wait_for step gives it longer.")
	}
	for _, message := range page.Dialogs {
		view.Notes = append(view.Notes, "OK was chosen in a dialog that said: "+v.line(message))
	}
	return view
}

// ownPath returns what follows the origin in an address of the site.
func (v *visitor) ownPath(address string) (path string, own bool) {
	if rest, own := strings.CutPrefix(address, v.site.Route().URL+"/"); own {
		return "/" + rest, true
	}
	return address, false
}

func (v *visitor) requests(requests []browser.Request) []api.FailedRequest {
	failed := []api.FailedRequest{}
	for _, r := range requests {
		path, _ := v.ownPath(r.URL)
		failed = append(failed, api.FailedRequest{Method: v.line(cmp.Or(r.Method, http.MethodGet)), URL: v.line(path), Status: r.Status, Error: v.line(r.Error)})
	}
	return failed
}
