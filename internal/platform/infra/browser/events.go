package browser

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// A page is allowed maxKept of each kind of finding, and maxPending requests that are waited for.
const maxKept, maxPending = 30, 2000

// Error is something that a page threw or logged.
type Error struct {
	Text string
	// Frames has the innermost first.
	Frames []Frame
	id     int64
}

// Frame is a place in a script. Lines and columns count from 1.
type Frame struct {
	URL          string
	Line, Column int
}

// Request is one that a page made.
type Request struct {
	Method, URL string
	// Type is the protocol's: Document, Script, Fetch, XHR, Image and so on.
	Type        string
	Status      int
	ContentType string
	Error       string
}

var stackFrame = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(https?://\S+):(\d+):(\d+)\)?$`) })

// ParseError reads an error with its stack trace, as any browser prints one.
func ParseError(stack string) Error {
	const maxFrames = 12
	text, _, _ := strings.Cut(stack, "\n    at ")
	e := Error{Text: text}
	for _, match := range stackFrame().FindAllStringSubmatch(stack, maxFrames) {
		line, _ := strconv.Atoi(match[2])
		column, _ := strconv.Atoi(match[3])
		e.Frames = append(e.Frames, Frame{match[1], line, column})
	}
	return e
}

func frameOf(place gjson.Result) Frame {
	return Frame{place.Get("url").String(), int(place.Get("lineNumber").Int()) + 1, int(place.Get("columnNumber").Int()) + 1}
}

// describe turns a value of the page into text.
func describe(value gjson.Result) string {
	var fields []string
	if value.Get("className").String() == "Object" {
		for _, field := range value.Get("preview.properties").Array() {
			// The browser shortens long values, which could leave part of a secret.
			if text := field.Get("value").String(); !strings.Contains(text, "…") {
				fields = append(fields, field.Get("name").String()+": "+text)
			}
		}
	}
	return cmp.Or(strings.Join(fields, ", "), value.Get("description").String(), value.Get("value").String(), value.Get("type").String())
}

func addError(list []Error, e Error, otherwise Frame) []Error {
	if len(e.Frames) == 0 && otherwise.URL != "" {
		e.Frames = []Frame{otherwise}
	}
	if len(list) == maxKept || slices.ContainsFunc(list, func(known Error) bool { return known.Text == e.Text }) {
		return list
	}
	return append(list, e)
}

func (t *tab) event(method string, details gjson.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch method {
	case "Runtime.exceptionThrown":
		thrown := details.Get("exceptionDetails")
		e := ParseError(cmp.Or(describe(thrown.Get("exception")), thrown.Get("text").String()))
		e.id = thrown.Get("exceptionId").Int()
		t.page.Uncaught = addError(t.page.Uncaught, e, frameOf(thrown))
	case "Runtime.exceptionRevoked": // A rejected promise was handled after all.
		t.page.Uncaught = slices.DeleteFunc(t.page.Uncaught, func(e Error) bool { return e.id == details.Get("exceptionId").Int() })
	case "Runtime.consoleAPICalled":
		if details.Get("type").String() == "error" {
			var words []string
			for _, argument := range details.Get("args").Array() {
				words = append(words, describe(argument))
			}
			t.page.Logged = addError(t.page.Logged, ParseError(strings.Join(words, " ")), frameOf(details.Get("stackTrace.callFrames.0")))
		}
	case "Log.entryAdded":
		if entry := details.Get("entry"); entry.Get("level").String() == "error" && entry.Get("source").String() != "network" {
			t.page.Logged = addError(t.page.Logged, Error{Text: entry.Get("text").String()}, Frame{})
		}
	case "Page.javascriptDialogOpening":
		if len(t.page.Dialogs) < maxKept {
			t.page.Dialogs = append(t.page.Dialogs, details.Get("message").String())
			go t.call(t.life, "Page.handleJavaScriptDialog", params{"accept": true, "promptText": details.Get("defaultPrompt").String()})
		}
	case "Page.frameStartedLoading", "Page.frameStoppedLoading":
		if details.Get("frameId").String() == t.frame {
			t.loading, t.activeAt = method == "Page.frameStartedLoading", time.Now()
		}
	case "Network.requestWillBeSent", "Network.responseReceived", "Network.loadingFinished", "Network.loadingFailed":
		t.networkEvent(method, details)
	}
}

func (t *tab) networkEvent(method string, details gjson.Result) {
	id := details.Get("requestId").String()
	if method == "Network.requestWillBeSent" {
		request := &Request{Method: details.Get("request.method").String(), URL: details.Get("request.url").String(), Type: details.Get("type").String()}
		// A worker's script has no loader, and ends in the worker's own session.
		if strings.HasPrefix(request.URL, "http") && details.Get("loaderId").String() != "" && !(t.ReadOnly && writes(request.Method)) && len(t.pending) < maxPending {
			t.pending[id], t.activeAt = request, time.Now()
		}
		return
	}
	request := t.pending[id]
	if request == nil {
		return
	}
	t.activeAt = time.Now()
	if method == "Network.responseReceived" {
		request.Status, request.ContentType = int(details.Get("response.status").Int()), details.Get("response.mimeType").String()
		if request.Type == "Document" && details.Get("frameId").String() == t.frame {
			t.page.URL, t.page.Status = request.URL, request.Status
		}
		if request.Type == "Script" && request.ContentType == "text/html" && request.Status == http.StatusOK {
			request.Error = "the answer is a page, not a script"
		}
		// The body of a stream never ends, nor does one that no script reads.
		if request.Status < http.StatusBadRequest && request.Error == "" && (request.Type == "Script" || request.Type == "Document") {
			return
		}
	} else if method == "Network.loadingFailed" && !details.Get("canceled").Bool() {
		request.Error = cmp.Or(details.Get("corsErrorStatus.corsError").String(), details.Get("blockedReason").String(), details.Get("errorText").String())
	}
	delete(t.pending, id)
	failed := request.Error != "" || request.Status >= http.StatusBadRequest && !strings.HasSuffix(request.URL, "/favicon.ico")
	// Pictures must not crowd out the requests that a page depends on.
	room := maxKept
	if request.Type == "Image" {
		room /= 3
	}
	if failed && len(t.page.Failed) < room && !slices.Contains(t.page.Failed, *request) {
		t.page.Failed = append(t.page.Failed, *request)
	}
}
