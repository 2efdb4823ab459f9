package browser

import (
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/api"
)

const (
	// A page has settled once it has loaded and made no request for quietTime, or after settleTime in any case.
	quietTime, settleTime = 200 * time.Millisecond, 8 * time.Second
	// blankTime is how long a quiet page has to show something, and stepTime how long a step waits for its target.
	blankTime, stepTime = 3 * time.Second, 8 * time.Second
	// frozenTime is how long a page's scripts may keep it from answering.
	frozenTime = 15 * time.Second
	// readTime is kept, of a visit's time, for reading the page.
	readTime = 5 * time.Second
	poll     = 25 * time.Millisecond
)

//go:embed page.js
var pageScript string

var errFrozen = errors.New("the page stopped responding")

// Visit is one opening of a page.
type Visit struct {
	// Owner is the app's id.
	Owner string
	URL   string
	// Site answers the requests for the URL's origin.
	Site  http.Handler
	Width int
	Steps []api.PageStep
	// ReadOnly holds back every request that may write, whomever it is for.
	ReadOnly bool
	// Redact hides secrets. It runs on the server, so the browser learns of none.
	Redact func(string) string
}

// Page is what a visit found. Only its screenshot has been redacted.
type Page struct {
	URL, Title, Text string
	Status           int
	// Blank is set if nothing at all is shown, and Frozen if the page could not be read because it hung or crashed.
	Blank, Frozen bool
	// Held is set if a request was held back, and Loading if one was still under way.
	Held, Loading    bool
	Uncaught, Logged []Error
	Failed           []Request
	Dialogs          []string
	FailedStep       string
	// Screenshot is a JPEG. It is nil if a secret on the page could not be covered.
	Screenshot []byte
}

// tab is a visit under way.
type tab struct {
	Visit
	browser *browser
	session string
	life    context.Context
	held    atomic.Bool

	mu       sync.Mutex
	page     Page
	frame    string
	loading  bool
	pending  map[string]*Request
	activeAt time.Time
}

func (b *browser) open(ctx context.Context, visit Visit) (*Page, error) {
	made, err := b.call(ctx, "", "Target.createBrowserContext", params{"proxyServer": "direct://"})
	if err != nil {
		return nil, err
	}
	profile := made.Get("browserContextId").String()
	if _, err := b.call(ctx, "", "Browser.setDownloadBehavior", params{"behavior": "deny", "browserContextId": profile}); err != nil {
		return nil, err
	}
	target, err := b.call(ctx, "", "Target.createTarget", params{"url": "about:blank", "browserContextId": profile})
	if err != nil {
		return nil, err
	}
	frame := target.Get("targetId").String()
	attached, err := b.call(ctx, "", "Target.attachToTarget", params{"targetId": frame, "flatten": true})
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(ctx)
	t := &tab{Visit: visit, browser: b, session: attached.Get("sessionId").String(), life: life, frame: frame, pending: map[string]*Request{}}
	b.tab.Store(t)
	page, err := t.visit(ctx)
	b.tab.Store(nil)
	end()
	if errors.Is(err, errFrozen) {
		page = t.found()
		page.Frozen = true
		return page, nil
	} else if err == nil {
		_, err = b.call(ctx, "", "Target.disposeBrowserContext", params{"browserContextId": profile})
	}
	return page, err
}

func (t *tab) call(ctx context.Context, method string, with params) (gjson.Result, error) {
	return t.browser.call(ctx, t.session, method, with)
}

func (t *tab) visit(ctx context.Context) (*Page, error) {
	screen := params{"width": t.Width, "height": 800, "screenWidth": t.Width, "screenHeight": 800, "deviceScaleFactor": 1, "mobile": t.Width < 600}
	setup := map[string]params{"Page.enable": nil, "Runtime.enable": nil, "Network.enable": nil, "Log.enable": nil, "Emulation.setDeviceMetricsOverride": screen}
	if t.ReadOnly {
		// The protocol cannot hold back a WebSocket to another site.
		setup["Page.addScriptToEvaluateOnNewDocument"] = params{"source": "WebSocket.prototype.send = () => {}"}
	}
	for method, with := range setup {
		if _, err := t.call(ctx, method, with); err != nil {
			return nil, err
		}
	}
	navigated, err := t.call(ctx, "Page.navigate", params{"url": t.URL})
	if err != nil {
		return nil, err
	} else if navigated.Get("isDownload").Bool() {
		return nil, errors.New("the address is a file to download, not a page")
	}
	if err := t.settle(ctx); err != nil {
		return nil, err
	}
	// A page that has thrown nothing may only be waiting on a timer.
	if _, err := until(ctx, blankTime, func() (bool, error) {
		shows, err := t.run(ctx, "shows")
		return shows.Bool() || len(t.found().Uncaught) > 0, err
	}); err != nil {
		return nil, err
	}
	failedStep, err := t.takeSteps(ctx)
	if err != nil {
		return nil, err
	}
	page, err := t.read(ctx)
	if err == nil {
		page.FailedStep = failedStep
	}
	return page, err
}

// until polls a condition for a while, or until the visit has only the time left to read the page.
func until(ctx context.Context, limit time.Duration, holds func() (bool, error)) (bool, error) {
	end := time.Now().Add(limit)
	if deadline, ok := ctx.Deadline(); ok && deadline.Add(-readTime).Before(end) {
		end = deadline.Add(-readTime)
	}
	for ; ; time.Sleep(poll) {
		if held, err := holds(); held || err != nil || time.Now().After(end) {
			return held, err
		}
	}
}

func (t *tab) settle(ctx context.Context) error {
	began := time.Now()
	quiet := func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return !t.loading && len(t.pending) == 0 && min(time.Since(began), time.Since(t.activeAt)) >= quietTime
	}
	_, err := until(ctx, settleTime, func() (bool, error) {
		if !quiet() {
			return false, ctx.Err()
		}
		// Scripts that are still at work may yet make a request.
		_, err := t.run(ctx, "shows")
		return quiet(), err
	})
	return err
}

// run calls a function of page.js, out of reach of the page's own scripts.
func (t *tab) run(ctx context.Context, function string, arguments ...any) (result gjson.Result, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, frozenTime, errFrozen)
	defer cancel()
	values := []params{{"value": function}}
	for _, argument := range arguments {
		values = append(values, params{"value": argument})
	}
	// A navigation takes the world away.
	for range 20 {
		if result, err = t.call(ctx, "Page.createIsolatedWorld", params{"frameId": t.frame, "worldName": "ghosty"}); err == nil {
			result, err = t.call(ctx, "Runtime.callFunctionOn", params{
				"functionDeclaration": pageScript, "executionContextId": result.Get("executionContextId").Int(), "arguments": values, "returnByValue": true,
			})
		}
		if err == nil || ctx.Err() != nil || errors.Is(err, errEnded) {
			break
		}
		time.Sleep(poll)
	}
	if thrown := result.Get("exceptionDetails"); thrown.Exists() {
		err = fmt.Errorf("read page: %.200s", thrown.Get("exception.description").String())
	}
	return result.Get("result.value"), err
}

// read stops the page's scripts, so that the picture shows the text that was searched for secrets.
func (t *tab) read(ctx context.Context) (*Page, error) {
	if _, err := t.run(ctx, "shows"); err != nil {
		return nil, err
	}
	if _, err := t.call(ctx, "Emulation.setScriptExecutionDisabled", params{"value": true}); err != nil {
		return nil, err
	}
	page := t.found()
	shown, err := t.run(ctx, "read")
	if err != nil {
		return nil, err
	}
	page.URL, page.Title, page.Text = shown.Get("url").String(), shown.Get("title").String(), shown.Get("text").String()
	page.Blank = !shown.Get("shows").Bool()

	var pieces []string
	covered := map[int]string{}
	for i, piece := range shown.Get("pieces").Array() {
		if pieces = append(pieces, t.Redact(piece.String())); pieces[i] != piece.String() {
			covered[i] = pieces[i]
		}
	}
	if whole := strings.Join(pieces, ""); t.Redact(whole) != whole {
		return page, nil // A secret is spread over several elements.
	}
	if len(covered) > 0 {
		text, err := t.run(ctx, "cover", covered)
		if err != nil {
			return nil, err
		}
		page.Text = text.String() // Tidied, a secret with spaces in it might not be found.
	}
	picture, err := t.call(ctx, "Page.captureScreenshot", params{"format": "jpeg", "quality": 70})
	if err != nil {
		return nil, err
	}
	page.Screenshot, err = base64.StdEncoding.DecodeString(picture.Get("data").String())
	if err != nil || len(page.Screenshot) > 2<<20 || http.DetectContentType(page.Screenshot) != "image/jpeg" {
		return nil, errors.New("the browser's screenshot is not a JPEG of a fitting size")
	}
	return page, nil
}

// found is what the events have told so far.
func (t *tab) found() *Page {
	t.mu.Lock()
	defer t.mu.Unlock()
	page := t.page
	page.Uncaught = slices.Clone(page.Uncaught)
	page.Held, page.Loading = t.held.Load(), t.loading || len(t.pending) > 0
	return &page
}
