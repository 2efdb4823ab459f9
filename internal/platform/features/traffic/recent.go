package traffic

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/redact"
)

const (
	maxRecent     = 200
	defaultRecent = 50
	maxPath       = 200
	maxMethod     = 16
)

// recent holds the latest requests that are not yet stored, oldest first.
type recent struct {
	entries []entry
	// position is that of the last one added.
	position int64
}

type entry struct {
	Request
	position int64
	took     time.Duration
	// cut is set if the path was longer.
	cut bool
}

func (r *recent) add(request Request, took time.Duration) {
	r.position = max(r.position+1, request.Start.Add(took).UnixNano())
	added := entry{Request: request, position: r.position, took: took, cut: len(request.Path) > maxPath}
	// Both texts are parts of the request line, which may be long and holds the query.
	added.Method = strings.Clone(request.Method[:min(len(request.Method), maxMethod)])
	added.Path = strings.Clone(request.Path[:min(len(request.Path), maxPath)])
	if len(r.entries) == maxRecent {
		r.entries = r.entries[1:]
	}
	r.entries = append(r.entries, added)
}

func (r *recent) dropThrough(position int64) {
	r.entries = slices.DeleteFunc(r.entries, func(e entry) bool { return e.position <= position })
	if len(r.entries) == 0 {
		r.entries = nil // An idle app keeps no memory.
	}
}

// row returns the request as it is stored and shown.
func (e entry) row(key store.EnvironmentKey, redactors ...*redact.Redactor) store.Request {
	path := e.Path
	for _, redactor := range redactors {
		var redacted strings.Builder
		w := redactor.Writer(&redacted)
		io.WriteString(w, path)
		if !e.cut { // Otherwise what is held back may be the start of a secret.
			w.Close()
		}
		path = redacted.String()
	}
	// Escaped, since anyone can send a path and a terminal will show it.
	path = strings.ReplaceAll((&url.URL{Path: path}).EscapedPath(), url.PathEscape(redact.Mask), redact.Mask)
	if e.cut {
		path += "…"
	}
	return store.Request{
		EnvironmentKey: key, Position: e.position, StartedAt: store.TimeOf(e.Start), Millis: e.took.Milliseconds(),
		Method: e.Method, Path: path, Status: e.Status, ByEdge: e.ByEdge,
	}
}

// Recent lists the latest requests to an app or its preview on any server, newest first, with its secrets redacted.
func (s *Service) Recent(ctx context.Context, appID, preview string) ([]api.Request, error) {
	requests := []api.Request{}
	site := s.Sites.Find(appID, preview)
	if site == nil {
		return requests, nil
	}
	// In this order, a request that is being saved is found twice rather than never.
	unsaved, err := s.unsaved(ctx, site)
	if err != nil {
		return nil, err
	}
	rows, err := s.DB.Requests(ctx, site.Key())
	if err != nil {
		return nil, fmt.Errorf("list requests: %w", err)
	}
	rows = append(rows, unsaved.requests...)
	slices.SortFunc(rows, func(a, b store.Request) int { return cmp.Compare(b.Position, a.Position) })
	rows = slices.CompactFunc(rows, func(a, b store.Request) bool { return a.Position == b.Position })

	// A value may have become a secret since its request was stored.
	redactor, err := s.Secrets.Redactor(ctx, appID)
	if err != nil {
		return nil, fmt.Errorf("load secrets to redact: %w", err)
	}
	for _, row := range rows[:min(len(rows), maxRecent)] {
		request := api.Request{
			Time: row.StartedAt.Time(), Method: row.Method, Path: redactor.String(row.Path), Status: row.Status, AnsweredBy: "app", Millis: row.Millis,
		}
		if row.ByEdge {
			request.AnsweredBy = "edge"
		}
		requests = append(requests, request)
	}
	return requests, nil
}

func (s *Service) listRequests(ctx context.Context, call *ops.Call, in api.ListRequestsInput) (api.RequestList, error) {
	if _, err := s.FindSite(call, in.Preview); err != nil {
		return api.RequestList{}, err
	}
	requests, err := s.Recent(ctx, call.App.ID, in.Preview)
	return api.RequestList{Requests: requests[:ops.Amount(in.Limit, defaultRecent, len(requests))]}, err
}
