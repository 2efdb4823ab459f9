package rules

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(afterAll, brokenPage)

// Page is how an app whose server is well fares in a browser.
type Page struct {
	// PageFinding is about the front page, now.
	store.PageFinding
	// Output is what the app printed meanwhile, if one of the page's requests failed.
	Output []string
	// Reported holds what visitors' browsers have reported. A stranger's report is evidence, but decides no verdict.
	Reported         []api.PageError
	ReportedSignedIn bool
}

func brokenPage(f *Facts) *finding {
	page := f.Page
	var d *finding
	switch {
	case page.State == api.PageBroken:
		d = found(api.VerdictPageError, "%s is serving, but does not work in a browser. %s", f.subject(), page.Cause)
	case page.ReportedSignedIn:
		d, page.Errors = found(api.VerdictPageError, "%s is serving, but its pages have thrown errors in the browsers of people who use it.", f.subject()), page.Reported
	default:
		return nil
	}
	if len(page.Failed) > 0 {
		failed := page.Failed[0]
		d.cite(api.Evidence{Text: failed.String()})
		if said := requestReport(entries(page.Output)); said != nil && failed.Status >= http.StatusInternalServerError {
			f.report = said
			d.fix("Mend the error in %s, which the server printed for the request in the evidence.", place(f.error(), "the server's code")).cite(f.error())
		} else {
			path, _, _ := strings.Cut(failed.URL, "?")
			d.fix("Make the app answer the request in the evidence, or correct its address in the page. The app's own addresses start with /, never with localhost.").
				cite(f.Code.route(path))
		}
	}
	thrown := f.pageEvidence(page.Errors)
	if d.cite(thrown...); len(d.Steps) == 0 && len(thrown) > 0 {
		d.fix("Mend the error in %s.", place(thrown[0], "the evidence"))
		if thrown[0].File == "" {
			d.advise("With source maps, Ghosty names the file and line: in Vite set build.sourcemap, and in Next productionBrowserSourceMaps.")
		}
	} else if len(d.Steps) == 0 {
		d.fix("Check that the page's script starts the app in an element that exists, that a route matches /, and that no loop runs for ever.")
	}
	view := "ghosty view /"
	if f.Preview != "" {
		view += " --preview " + f.Preview
	}
	return d.advise("`%s` or the view_page tool shows the page, and can click through it.", view)
}

func (f *Facts) pageEvidence(errors []api.PageError) (evidence []api.Evidence) {
	for _, e := range errors {
		if f.Code.has(e.File) {
			evidence = append(evidence, api.Evidence{File: e.File, Line: e.Line, Text: e.Text})
		} else {
			evidence = append(evidence, api.Evidence{Text: e.Text + " (in " + cmp.Or(e.File, "the page") + ")"})
		}
	}
	return evidence
}

// addPage says what is known of the page of a healthy app, so that the verdict implies no more.
func (d *finding) addPage(f *Facts) {
	switch f.Page.State {
	case api.PageFine:
		d.Explanation += " Its front page loads in a browser without an error."
	case api.PageNotChecked:
		d.Explanation += " " + f.Page.Cause
	}
	if len(f.Page.Reported) > 0 {
		d.advise("Visitors who were not signed in reported the errors in the evidence. Anyone can send such a report: try to repeat them with `ghosty view PATH` or the view_page tool.").
			cite(f.pageEvidence(f.Page.Reported)...)
	}
}
