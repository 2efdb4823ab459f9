package pages

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/browser"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/ratelimit"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	// ScriptPath is the script that a page includes to report its errors, and ReportPath is where they go.
	ScriptPath, ReportPath = "/.ghosty/errors.js", "/.ghosty/errors"
	// reportLabel starts a report's line in the app's log, after logs.NoteMark. JSON follows.
	reportLabel = "Error in a visitor's browser: "
	maxReport   = 16 << 10
)

//go:embed errors.js
var reporter string

// report is what a visitor's browser says went wrong. Whoever may open the app can send one.
type report struct {
	Text     string `json:"text"`
	Page     string `json:"page"`
	Stack    string `json:"stack"`
	Deploy   string `json:"deploy"`
	SignedIn bool   `json:"signed_in"`
}

// ServeScript names the version that serves now, so that a tab left open is not held against the next.
func ServeScript(w http.ResponseWriter, site *routing.Site) {
	w.Header().Set("Content-Type", "text/javascript")
	w.Header().Set("Cache-Control", "no-store")
	fmt.Fprint(w, strings.Replace(reporter, "DEPLOY_ID", site.Route().DeployID, 1))
}

// Reports takes what visitors' browsers report.
type Reports struct {
	logs              *logs.Store
	redactor          logs.Redactors
	ofSite, ofVisitor *ratelimit.Limit
}

// NewReports returns what stores them in apps' logs.
func NewReports(output *logs.Store, redactor logs.Redactors) *Reports {
	return &Reports{output, redactor, ratelimit.New(30, time.Minute), ratelimit.New(10, time.Minute)}
}

// Take adds a report to the app's log, as one line.
func (s *Reports) Take(w http.ResponseWriter, r *http.Request, site *routing.Site, signedIn bool) {
	key := site.Key()
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	// Strangers cannot use up what is allowed to those who are signed in.
	sender := fmt.Sprint(key, signedIn)
	if !s.ofVisitor.Take(sender+ratelimit.Network(address)) || !s.ofSite.Take(sender) {
		http.Error(w, "Too many reports.", http.StatusTooManyRequests)
		return
	}
	http.NewResponseController(w).SetReadDeadline(time.Now().Add(10 * time.Second))
	var sent report
	if r.Method != http.MethodPost || json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReport)).Decode(&sent) != nil || sent.Text == "" {
		http.Error(w, "That is not a report of "+ScriptPath+".", http.StatusBadRequest)
		return
	}
	redactor, err := s.redactor(r.Context(), key.AppID)
	if err != nil {
		http.Error(w, "The report was not stored.", http.StatusServiceUnavailable)
		return
	}
	v := visitor{site: site, redactor: redactor}
	var places []string
	for _, frame := range browser.ParseError(sent.Stack).Frames {
		if path, own := v.ownPath(frame.URL); own && len(places) < 4 {
			path, _, _ = strings.Cut(path, "?")
			places = append(places, fmt.Sprintf("%s:%d:%d", path, frame.Line, frame.Column))
		}
	}
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	encoder.Encode(report{v.line(sent.Text), v.line(sent.Page), v.line(strings.Join(places, " ")), v.line(sent.Deploy), signedIn}) // It is plain data.
	s.logs.Note(logs.Output(key.AppID, key.Preview), reportLabel+strings.TrimSpace(line.String()))
	w.WriteHeader(http.StatusNoContent)
}

// Reported returns the latest errors that visitors of the serving version met since a time, and whether they were signed in.
// Those of people who were signed in are the only ones returned, if there are any.
func (s *Service) Reported(ctx context.Context, call *ops.Call, site *routing.Site, since time.Time) (errors []api.PageError, signedIn bool, err error) {
	key := site.Key()
	page, err := s.Logs.Read(ctx, logs.Output(key.AppID, key.Preview), logs.Query{Since: since, Grep: reportLabel, MatchCase: true})
	if err != nil {
		return nil, false, err
	}
	found := map[bool][]browser.Error{}
	for _, line := range slices.Backward(page.Lines) {
		_, line = logs.Unstamp(line)
		var r report
		if json.Unmarshal([]byte(strings.TrimPrefix(line, logs.NoteMark+reportLabel)), &r) != nil || r.Deploy != site.Route().DeployID || containsAny(r.Text, harmless[:]) {
			continue
		}
		e := browser.ParseError(strings.ReplaceAll(" "+r.Stack, " ", "\n"+site.Route().URL))
		e.Text = r.Text + " (on " + r.Page + ")"
		if known := found[r.SignedIn]; len(known) < maxEvidence && !slices.ContainsFunc(known, func(k browser.Error) bool { return k.Text == e.Text }) {
			found[r.SignedIn] = append(known, e)
		}
	}
	if len(found) == 0 {
		return nil, false, nil
	}
	v, err := s.newVisitor(ctx, site, call.Person)
	if err != nil {
		return nil, false, err
	}
	signedIn = len(found[true]) > 0
	return v.sources(ctx).locate(ctx, found[signedIn]), signedIn, nil
}
