package traffic

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/redact"
)

const (
	maxRecent     = 200
	defaultRecent = 50
	maxPath       = 200
	maxMethod     = 16
)

// recent is a ring of the latest requests. Once it is full, oldest is the next to be replaced.
type recent struct {
	entries []entry
	oldest  int
}

type entry struct {
	Request
	took time.Duration
	cut  bool
}

func (r *recent) add(request Request, took time.Duration) {
	// Both texts are parts of the request line, which may be long and holds the query.
	added := entry{request, took, len(request.Path) > maxPath}
	added.Method = strings.Clone(request.Method[:min(len(request.Method), maxMethod)])
	added.Path = strings.Clone(request.Path[:min(len(request.Path), maxPath)])
	if len(r.entries) < maxRecent {
		r.entries = append(r.entries, added)
		return
	}
	r.entries[r.oldest] = added
	r.oldest = (r.oldest + 1) % maxRecent
}

func (r *recent) redact(redactor *redact.Redactor) {
	for i := range r.entries {
		e := &r.entries[i]
		var path strings.Builder
		w := redactor.Writer(&path)
		io.WriteString(w, e.Path)
		if !e.cut { // Otherwise what is held back may be the start of a secret.
			w.Close()
		}
		e.Path = path.String()
	}
}

func (r *recent) newestFirst() []entry {
	entries := slices.Concat(r.entries[r.oldest:], r.entries[:r.oldest])
	slices.Reverse(entries)
	return entries
}

// Recent lists the latest requests to an app or its preview, newest first, with its secrets redacted.
func (s *Service) Recent(ctx context.Context, appID, preview string) ([]api.Request, error) {
	requests := []api.Request{}
	site := s.Sites.Find(appID, preview)
	if site == nil {
		return requests, nil
	}
	redactor, err := s.Secrets.Redactor(ctx, appID)
	if err != nil {
		return nil, fmt.Errorf("load secrets to redact: %w", err)
	}
	h := s.history(site)
	h.mu.Lock()
	h.recent.redact(h.redactor)
	h.recent.redact(redactor)
	entries := h.recent.newestFirst()
	h.mu.Unlock()

	for _, e := range entries {
		request := api.Request{
			Time: e.Start.UTC().Truncate(time.Millisecond), Method: e.Method, Status: e.Status, AnsweredBy: "app", Millis: e.took.Milliseconds(),
			// Escaped, since anyone can send a path and a terminal will show it.
			Path: strings.ReplaceAll((&url.URL{Path: e.Path}).EscapedPath(), url.PathEscape(redact.Mask), redact.Mask),
		}
		if e.cut {
			request.Path += "…"
		}
		if e.ByEdge {
			request.AnsweredBy = "edge"
		}
		requests = append(requests, request)
	}
	return requests, nil
}

func (s *Service) listRequests(ctx context.Context, call *ops.Call, in api.ListRequestsInput) (api.RequestList, error) {
	if _, err := s.findSite(call, in.Preview); err != nil {
		return api.RequestList{}, err
	}
	requests, err := s.Recent(ctx, call.App.ID, in.Preview)
	return api.RequestList{Requests: requests[:within(in.Limit, defaultRecent, maxRecent, len(requests))]}, err
}

// within returns what a caller asked for, or else the usual, and never more than any limit.
func within(asked, usual int, limits ...int) int {
	if asked <= 0 {
		asked = usual
	}
	return min(asked, slices.Min(limits))
}
