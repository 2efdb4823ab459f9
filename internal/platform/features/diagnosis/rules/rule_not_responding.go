package rules

import (
	"fmt"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(certain, notResponding)

// notResponding is a live app that was restarted because it hung, or that keeps its health check waiting now.
func notResponding(f *Facts) *finding {
	if !f.failedFor(store.ReasonNotResponding) {
		return nil
	}
	d := found(api.VerdictNotResponding, "%s", f.Failure.Cause)
	// The requests are newest first, and the one that hung the app is the oldest of those that last went unanswered.
	var first *api.Request
	for i, request := range f.Requests {
		if request.AnsweredBy != "app" && request.Status >= 499 && request.Status != 503 {
			first = &f.Requests[i]
		} else if first != nil && request.AnsweredBy == "app" && request.Time.Before(first.Time) {
			break
		}
	}
	if first != nil {
		d.fix("Start at the code that handles the request in the evidence: it is the first that went unanswered.").
			cite(api.Evidence{Text: fmt.Sprintf("%s %s got no answer at %s", first.Method, first.Path, first.Time.UTC().Format(time.RFC3339))}, f.Code.route(first.Path))
	}
	return d.fix("Look for a loop that never ends, a long calculation or synchronous call, or a lock or database connection that is never given back.").
		fix("Move work that really takes minutes into a worker thread or a child process, so that the app goes on answering.")
}
