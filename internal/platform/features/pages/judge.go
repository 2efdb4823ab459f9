package pages

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/browser"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	causeBlank  = "The page is blank."
	causeFrozen = "The page stopped responding: a script never ends, or uses up the browser's memory."
	maxEvidence = 3
)

// errorScreens are what frameworks show in place of an app that threw.
var errorScreens = [...]string{
	"Application error: a client-side exception", "Application error: a server-side exception", "This page couldn’t load", // Next
	"Unexpected Application Error!", "An unexpected error occurred", // React Router
	"500\nInternal Error",  // SvelteKit
	"Something went wrong", // most error boundaries
}

// harmless errors are thrown on pages that work.
var harmless = [...]string{
	"ResizeObserver loop", "AbortError", "NotAllowedError",
	// React renders again in the browser what differs from the server's HTML.
	"Minified React error #418", "Minified React error #419", "Minified React error #422", "Minified React error #423", "Minified React error #425",
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// judge blames a page only for what a visitor's browser would meet too.
func (v *visitor) judge(ctx context.Context, page *browser.Page) store.PageFinding {
	if _, own := v.ownPath(page.URL); !own && page.URL != "" {
		return v.notChecked(errors.New("it leads to another site"))
	}
	thrown := slices.DeleteFunc(slices.Clone(page.Uncaught), func(e browser.Error) bool {
		return containsAny(e.Text, harmless[:]) || !page.Blank && len(e.Frames) > 0 && !slices.ContainsFunc(e.Frames, func(frame browser.Frame) bool {
			_, own := v.ownPath(frame.URL)
			return own
		})
	})
	failed := slices.DeleteFunc(slices.Clone(page.Failed), func(r browser.Request) bool { return !v.isOwnFault(r) })
	const screenText = 400
	errorScreen := len(page.Text) < screenText && containsAny(page.Text, errorScreens[:]) && len(page.Logged) > 0
	stuck := len(page.Text) < screenText && strings.Contains(strings.ToLower(page.Text), "loading") && !page.Held && !page.Loading &&
		slices.ContainsFunc(page.Logged, func(e browser.Error) bool { return containsAny(e.Text, []string{"TypeError", "ReferenceError"}) })

	var cause string
	switch {
	case page.Status >= http.StatusInternalServerError:
		cause = "The page answers with an error."
	case slices.ContainsFunc(failed, func(r browser.Request) bool { return r.Type == "Script" }):
		cause = "One of the page's own scripts does not load."
	case len(failed) > 0:
		cause = "One of the page's own requests fails."
	case len(thrown) == 0 && !errorScreen && !stuck && !page.Blank && !page.Frozen:
		return store.PageFinding{State: api.PageFine}
	case slices.ContainsFunc(page.Failed, v.isUnreachable):
		return v.notChecked(errors.New("it needs something from another site that the server cannot reach"))
	case len(thrown) > 0 && page.Blank:
		cause = "The page throws an error and stays blank."
	case len(thrown) > 0:
		cause = "The page throws an error as it loads."
	case errorScreen:
		cause = "The page shows an error screen in place of the app."
	case stuck:
		cause = "The page logs an error and never finishes loading."
	case page.Held:
		return v.notChecked(errors.New("it shows nothing until it has sent a request that may write, and a check sends none"))
	case page.Frozen:
		cause = causeFrozen
	case page.Loading:
		return v.notChecked(errors.New("it was still loading when the time ran out"))
	default:
		cause = causeBlank
	}
	if len(thrown) == 0 && (page.Blank || errorScreen || stuck) {
		thrown = page.Logged // Some frameworks catch the error, and only log it.
	}
	if len(failed) == 0 {
		failed = slices.DeleteFunc(slices.Clone(page.Failed), func(r browser.Request) bool { return r.Type != "Script" && !isCall(r) })
	}
	return store.PageFinding{
		State: api.PageBroken, Cause: cause,
		Errors: v.sources(ctx).locate(ctx, thrown[:min(len(thrown), maxEvidence)]), Failed: v.requests(failed[:min(len(failed), maxEvidence)]),
	}
}

func isCall(r browser.Request) bool { return r.Type == "Fetch" || r.Type == "XHR" }

// isOwnFault leaves out answers that an app gives on purpose: a refusal, or JSON that says there is no such record.
func (v *visitor) isOwnFault(r browser.Request) bool {
	path, own := v.ownPath(r.URL)
	switch {
	case r.Type != "Script" && !isCall(r):
		return own && r.Type == "Document" && r.Status >= http.StatusInternalServerError
	case !own:
		// This is an address from the builder's own computer.
		address, err := url.Parse(r.URL)
		return err == nil && (address.Hostname() == "localhost" || address.Hostname() == "127.0.0.1")
	case strings.Contains(path, "_rsc=") || strings.HasPrefix(path, "/_vercel/"):
		return false // Next fetches links ahead, and Vercel's analytics is only there on Vercel.
	case r.Type == "Script":
		return true
	}
	// A file that the page does without may be optional.
	path, _, _ = strings.Cut(path, "?")
	isFile := strings.Contains(path[strings.LastIndex(path, "/"):], ".")
	return r.Error != "" || r.Status >= http.StatusInternalServerError ||
		r.Status == http.StatusNotFound && r.Method == http.MethodGet && !isFile && !strings.Contains(r.ContentType, "json")
}

// isUnreachable reports code or data on another site that gave the server no answer, though it may give a visitor one.
func (v *visitor) isUnreachable(r browser.Request) bool {
	_, own := v.ownPath(r.URL)
	return !own && (r.Type == "Script" || isCall(r)) && strings.HasPrefix(r.Error, "net::") && !strings.Contains(r.Error, "BLOCKED")
}

func (v *visitor) notChecked(why error) store.PageFinding {
	if errors.Is(why, context.DeadlineExceeded) {
		why = errors.New("the time ran out")
	}
	return store.PageFinding{State: api.PageNotChecked, Cause: "The page was not checked: " + strings.TrimSuffix(v.line(why.Error()), ".") + "."}
}
