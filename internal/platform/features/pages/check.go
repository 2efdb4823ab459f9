package pages

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/browser"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	checkTime = 45 * time.Second
	// abandonedAfter is when a check that has not ended is taken to have died with its server.
	abandonedAfter = checkTime + 15*time.Second
	keptChecks     = 20
	maxHTML        = 4 << 20
)

// Unchecked runs a function during which deploys go live with no check.
func (s *Service) Unchecked(deploy func() error) error {
	s.unchecked.Store(true)
	defer s.unchecked.Store(false)
	return deploy()
}

// Expect records, in the transaction that makes a deploy live, that its page will be checked. Check must follow.
func (s *Service) Expect(ctx context.Context, q *store.Queries, deploy store.Deploy) error {
	if !s.Checks || s.unchecked.Load() {
		return nil
	}
	return q.StartPageCheck(ctx, deploy, keptChecks)
}

// Check looks at the page of a deploy that has gone live, in the background, as the person who deployed it.
func (s *Service) Check(deploy store.Deploy) {
	if !s.Checks {
		return
	}
	s.checks.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, checkTime)
		defer cancel()
		if _, err := s.DB.PageCheck(ctx, deploy.ID); errors.Is(err, store.ErrNotFound) {
			return // None is expected.
		}
		finding, screenshot := s.checkDeploy(ctx, deploy)
		ctx = context.WithoutCancel(ctx)
		if before, err := s.DB.LastGoodDeploy(ctx, deploy); err == nil {
			check, _ := s.DB.PageCheck(ctx, before.ID) // It may have had none.
			finding.Before = check.Finding.V.State
		}
		if err := s.DB.FinishPageCheck(ctx, deploy.ID, finding, screenshot); err != nil {
			slog.Error("store page check", "deploy", deploy.ID, "error", err)
		}
		s.DB.Notify(store.TopicDeploy, deploy.AppID)
	})
}

func (s *Service) checkDeploy(ctx context.Context, deploy store.Deploy) (store.PageFinding, []byte) {
	var nobody visitor
	person, err := s.DB.PersonByEmail(ctx, deploy.Email)
	if err != nil {
		return nobody.notChecked(errors.New("no person made this deploy, and a page is opened as nobody else")), nil
	}
	replaced := nobody.notChecked(errors.New("another version replaced it first"))
	site := s.Sites.Find(deploy.AppID, deploy.Preview)
	if site == nil {
		return replaced, nil
	}
	v, err := s.newVisitor(ctx, site, person)
	if err != nil {
		return nobody.notChecked(err), nil
	}
	finding, screenshot := v.check(ctx)
	if s.Sites.State(deploy.AppID, deploy.Preview).DeployID != deploy.ID {
		return replaced, nil
	}
	return finding, screenshot
}

// Examine checks a site's front page as it is now, as the caller.
func (s *Service) Examine(ctx context.Context, call *ops.Call, site *routing.Site) (store.PageFinding, error) {
	v, err := s.newVisitor(ctx, site, call.Person)
	if err != nil {
		return store.PageFinding{}, err
	}
	if !s.Checks {
		return v.notChecked(errors.New("page checks are switched off on this server")), nil
	}
	finding, _ := v.check(ctx)
	return finding, nil
}

func (v *visitor) check(ctx context.Context) (store.PageFinding, []byte) {
	if scripted, err := v.hasScripts(ctx); err != nil {
		return v.notChecked(err), nil
	} else if !scripted {
		return store.PageFinding{State: api.PageNoScripts}, nil
	}
	page, err := v.open(ctx, "/", browser.Visit{Width: desktopWidth, ReadOnly: true})
	if err != nil {
		return v.notChecked(err), nil
	}
	return v.judge(ctx, page), page.Screenshot
}

// hasScripts reads the front page without a browser. One that cannot be read so, as behind a redirect that sets a cookie, may have some.
func (v *visitor) hasScripts(ctx context.Context) (bool, error) {
	address := v.site.Route().URL + "/"
	for range 5 {
		answer, err := v.get(ctx, address, "text/html", maxHTML)
		if err != nil {
			return false, fmt.Errorf("the app did not answer: %w", err)
		}
		location := answer.header.Get("Location")
		if answer.status/100 != 3 || location == "" {
			kind := answer.header.Get("Content-Type")
			if kind == "" {
				kind = http.DetectContentType(answer.body)
			}
			encoding := answer.header.Get("Content-Encoding")
			return strings.Contains(kind, "html") && (encoding != "" && encoding != "identity" || runsScripts(answer.body)), nil
		}
		var own bool
		if address, own = v.resolve(address, location); !own {
			return false, nil
		}
	}
	return true, nil
}

func (v *visitor) resolve(base, link string) (address string, own bool) {
	from, err := url.Parse(base)
	if err == nil {
		from, err = from.Parse(link)
	}
	if err != nil {
		return "", false
	}
	_, own = v.ownPath(from.String())
	return from.String(), own
}

// runsScripts leaves out data in a script element, and our own reporter.
func runsScripts(page []byte) bool {
	inert := regexp.MustCompile(`(?i)\stype=["']?[\w/+]*json|` + regexp.QuoteMeta(ScriptPath))
	return slices.ContainsFunc(regexp.MustCompile(`(?i)<script\b[^>]*>|\sonload\s*=`).FindAll(page, -1), func(tag []byte) bool { return !inert.Match(tag) })
}

// Describe adds the outcome of its check to a deploy, if it had one.
func (s *Service) Describe(ctx context.Context, deploy *api.Deploy) error {
	check, err := s.DB.PageCheck(ctx, deploy.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return fmt.Errorf("find page check: %w", err)
	}
	finding := check.Finding.V
	if finding.State == api.PageChecking && time.Since(check.CreatedAt.Time()) > abandonedAfter {
		finding = new(visitor).notChecked(errors.New("the server stopped first"))
	}
	deploy.Page, deploy.HasScreenshot = finding.State, check.HasScreenshot
	if finding.State == api.PageBroken || finding.State == api.PageNotChecked {
		deploy.Warnings = api.JoinWarnings(deploy.Warnings, []api.Warning{warningOf(finding, deploy.Preview)})
	}
	return nil
}

func warningOf(finding store.PageFinding, preview string) api.Warning {
	flag := ""
	if preview != "" {
		flag = " --preview " + preview
	}
	view := "`ghosty view /" + flag + "` or the view_page tool shows the page."
	if finding.State == api.PageNotChecked {
		if strings.Contains(finding.Cause, browser.ErrNone.Error()) {
			view = "Open the link to see that it works. " + InstallBrowser
		}
		return api.Warning{Code: api.CodePageNotChecked, Text: finding.Cause, Next: view}
	}
	warning := api.Warning{Code: api.CodePageError, Text: finding.Cause, Next: "Mend that and ship it again. " + view}
	if len(finding.Failed) > 0 {
		warning.Text += " " + finding.Failed[0].String() + "."
	}
	if len(finding.Errors) > 0 {
		e := finding.Errors[0]
		if warning.Text += fmt.Sprintf(" The browser reports %q", e.Text); e.File != "" {
			warning.Text += fmt.Sprintf(", in %s at line %d", e.File, e.Line)
		}
		warning.Text += "."
	}
	switch finding.Before {
	case api.PageFine:
		if warning.Text += " The version before was fine."; preview == "" {
			warning.Next += " Meanwhile `ghosty rollback` puts the version before back."
		}
	case api.PageBroken:
		warning.Text += " The version before was broken too."
	default:
		warning.Text += " There is no check of a version before to compare with."
	}
	return warning
}

func (s *Service) screenshot(ctx context.Context, call *ops.Call, in api.ScreenshotInput) (api.Download, error) {
	picture, err := s.DB.Screenshot(ctx, call.App.ID, in.DeployID)
	if errors.Is(err, store.ErrNotFound) {
		return api.Download{}, api.Errorf(api.CodeNotFound, "That deploy has no screenshot: only the last %d of pages with scripts do.", keptChecks).
			Then("`ghosty view / --screenshot FILE` takes one now.")
	}
	return api.Download{ContentType: "image/jpeg", Body: io.NopCloser(bytes.NewReader(picture))}, err
}
