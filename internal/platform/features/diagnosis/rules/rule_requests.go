package rules

import (
	"fmt"
	"net/http"
	"time"

	"github.com/ghosty/ghosty/api"
)

var _ = register(general, failingRequests)

// StillFailing returns the newest request that was answered 5xx and whose path has not recovered, or nil.
// A path has recovered if its latest answer was good and no more than a fifth of its answers were bad.
func StillFailing(requests []api.Request) *api.Request {
	const often = 3
	type tally struct{ all, bad, latest int }
	tallies := map[string]*tally{}
	for i, request := range requests {
		if request.AnsweredBy != "app" && !isFailure(request) {
			continue
		}
		route := request.Method + " " + request.Path
		if tallies[route] == nil {
			tallies[route] = &tally{latest: i}
		}
		tallies[route].all++
		if isFailure(request) {
			tallies[route].bad++
		}
	}
	for i, request := range requests {
		t := tallies[request.Method+" "+request.Path]
		if isFailure(request) && (t.latest == i || t.bad >= often && t.bad*5 > t.all) {
			return &requests[i]
		}
	}
	return nil
}

// isFailure leaves out the edge's 503 for an app that is only waking, and an app's 501 for a method it does not serve.
func isFailure(request api.Request) bool {
	if request.AnsweredBy != "app" {
		return request.Status == http.StatusBadGateway
	}
	return request.Status >= http.StatusInternalServerError && request.Status != http.StatusNotImplemented
}

// failingRequests is a running app that answers some requests with an error, or hangs up on them.
func failingRequests(f *Facts) *finding {
	failed := f.FailedRequest
	if failed == nil {
		return nil
	}
	request := api.Evidence{Text: fmt.Sprintf("%s %s was answered %d at %s", failed.Method, failed.Path, failed.Status, failed.Time.UTC().Format(time.RFC3339))}
	d := found(api.VerdictRuntimeError, "%s is running, but answers some requests with status %d.", f.subject(), failed.Status)
	if failed.AnsweredBy != "app" {
		d.Explanation = f.subject() + " is running, but hung up on a request without answering."
		if len(f.report) == 0 {
			d.Verdict = api.VerdictUnknown
		}
	}
	return f.mend(d).cite(request, f.Code.route(failed.Path)).
		advise("`ghosty request PATH` or the request_app tool repeats the request that the evidence names.")
}

// route points at where the code handles a path, if it spells the path out or has a file named for it.
func (c Code) route(path string) api.Evidence {
	if len(path) < 2 {
		return api.Evidence{}
	}
	if spelt := c.search(`'`+path+`'`, `"`+path+`"`, "`"+path+"`", `"POST `+path+`"`, `"GET `+path+`"`); spelt.File != "" {
		return spelt
	}
	for _, name := range []string{path + "/route", path + "/+server", path} {
		if file, exact := c.lookAlike(name[1:], ""); exact && sourceFile.matches(file) {
			return api.Evidence{File: file, Text: path}
		}
	}
	return api.Evidence{}
}
