package rules

import (
	"fmt"
	"net/http"
	"path"

	"github.com/ghosty/ghosty/api"
)

var _ = register(quiet, refusedWebhook)

// refusedWebhook is an outside service that keeps posting to a private app, and never reaches it.
//
// Anyone can post to any path, so the advice to open one is given only for a path that is named like a webhook and
// that the app's own code handles, and even then the person decides.
func refusedWebhook(f *Facts) *finding {
	const webhook pattern = `(?i)hook|callback|notif|\bipn\b|\bevents?\b|inbound|incoming|stripe|github|slack|twilio|telegram|whatsapp|paypal|shopify`
	for _, refused := range refusedPosts(f.Requests) {
		route := f.Code.route(refused.path)
		if route.File == "" {
			route = f.Code.route("/" + path.Base(refused.path)) // A router is often mounted below a prefix.
			if f.Code.route(path.Dir(refused.path)).File == "" {
				continue
			}
		}
		if route.File == "" || !webhook.matches(refused.path) || !plainPath.matches(refused.path) {
			continue
		}
		d := found(api.VerdictConfigInvalid, "The app is running, but a webhook never reaches it: Ghosty turned away %d calls to %s, because the app is private and the caller cannot sign in.", refused.count, refused.path).
			cite(route, refused.evidence())
		switch {
		case f.Preview != "":
			return d.advise(`A preview is always private. Point the webhook at the live app, and list its path under "publicPaths" in app.config.json.`)
		case f.Held != "":
			return d.advise("%s Ask a workspace admin.", f.Held)
		}
		return d.fix(`Check with the person that they set up this webhook, then add "publicPaths": [%q] to app.config.json.`, refused.path).
			fix("Anyone can then call that path, so make its code check the sender's signature, with a key stored as a secret.")
	}
	return nil
}

type refusals struct {
	path  string
	count int
}

func (r refusals) evidence() api.Evidence {
	return api.Evidence{Text: fmt.Sprintf("POST %s was answered 401 by Ghosty %d times", r.path, r.count)}
}

// refusedPosts lists the paths whose posts keep being turned away for lack of a sign-in, newest first.
func refusedPosts(requests []api.Request) (kept []refusals) {
	const often = 3
	refused, admitted := map[string]int{}, map[string]int{}
	var paths []string
	for _, request := range requests {
		switch {
		// The person's own test of the path is signed in, so it takes several admitted posts to show that it is open now.
		case request.Method != http.MethodPost, admitted[request.Path] >= often:
		case request.AnsweredBy == "app":
			admitted[request.Path]++
		case request.Status == http.StatusUnauthorized:
			if refused[request.Path]++; refused[request.Path] == often {
				paths = append(paths, request.Path)
			}
		}
	}
	for _, path := range paths {
		kept = append(kept, refusals{path, refused[path]})
	}
	return kept
}
