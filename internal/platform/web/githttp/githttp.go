// Package githttp serves apps' repositories to git over HTTP. It signs callers in, and leaves the protocol to repos.
package githttp

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/repos"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// Options is what the handler needs.
type Options struct {
	Registry *ops.Registry
	Tokens   ops.Authenticator
	Repos    *repos.Store
}

// Handler serves the paths under /git/.
type Handler struct {
	options Options
	mux     *http.ServeMux
	rate    ops.Rate
}

// maxNegotiation bounds what a fetching client may say about the commits it has and wants.
const maxNegotiation = 16 << 20

// New returns the handler.
func New(options Options) *Handler {
	h := &Handler{options, http.NewServeMux(), ops.NewRate(200, "git requests")}
	h.mux.HandleFunc("GET /git/{repository}/info/refs", h.authorized(h.serveRefs))
	h.mux.HandleFunc("POST /git/{repository}/"+repos.FetchService, h.authorized(h.serveFetch))
	h.mux.HandleFunc("POST /git/{repository}/"+repos.PushService, h.authorized(h.servePush))
	return h
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	h.mux.ServeHTTP(w, r)
}

// request is from someone who may read the repository. Its context ends if they lose that right.
type request struct {
	*http.Request
	caller ops.Caller
	appID  string
}

// authorized wraps a handler, which returns an error only if it has written nothing.
func (h *Handler) authorized(serve func(http.ResponseWriter, request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		failure := ops.Public(r.Context(), "git", h.authorize(w, r, serve))
		if failure == nil {
			return
		}
		if failure.Code == api.CodeNotSignedIn {
			w.Header().Set("WWW-Authenticate", `Basic realm="Ghosty"`)
		}
		http.Error(w, failure.Message+"\n"+failure.Next, failure.Code.Status()) // Git shows a plain-text answer.
	}
}

func (h *Handler) authorize(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter, request) error) error {
	_, token, ok := r.BasicAuth()
	if !ok {
		return api.NotSignedIn() // It is not counted: every git command starts so.
	}
	caller, err := h.options.Tokens.Authenticate(r.Context(), token)
	caller.Address, _, _ = net.SplitHostPort(r.RemoteAddr)
	if limited := h.rate.Take(w, caller); limited != nil {
		return limited
	} else if err != nil {
		return err
	}
	appID := strings.TrimSuffix(r.PathValue("repository"), ".git")
	mayRead := func(ctx context.Context) error {
		if caller.Recheck != nil {
			if err := caller.Recheck(ctx); err != nil {
				return err
			}
		}
		_, err := ops.Invoke(ctx, h.options.Registry, caller, api.GetRepository, api.AppRef{AppID: appID})
		return err
	}
	ctx, stop := h.options.Registry.Watch(r.Context(), mayRead)
	defer stop()
	if err := mayRead(ctx); err != nil {
		return err
	}
	// A browser sends a remembered password to any site's form, but cannot give it this type without asking first.
	if r.Method == http.MethodPost && !strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-git-") {
		return repos.NotGit()
	}
	if err := h.options.Repos.Create(ctx, appID); err != nil {
		return err
	}
	return serve(w, request{r.WithContext(ctx), caller, appID})
}

func (r request) body() (io.Reader, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return r.Body, nil
	}
	body, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, repos.NotGit()
	}
	return body, nil
}

func (h *Handler) serveRefs(w http.ResponseWriter, r request) error {
	service := r.URL.Query().Get("service")
	answer, err := h.options.Repos.Advertise(r.Context(), r.appID, service, r.Header.Get("Git-Protocol"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", fmt.Sprintf("application/x-%s-advertisement", service))
	w.Write(answer)
	return nil
}

func (h *Handler) serveFetch(w http.ResponseWriter, r request) error {
	body, err := r.body()
	if err != nil {
		return err
	}
	// The request is read whole first: git starts to answer early, and HTTP/1 stops reading once an answer starts.
	wanted, err := io.ReadAll(io.LimitReader(body, maxNegotiation))
	if err != nil {
		return repos.NotGit()
	}
	w.Header().Set("Content-Type", "application/x-"+repos.FetchService+"-result")
	err = h.options.Repos.UploadPack(r.Context(), r.appID, r.Header.Get("Git-Protocol"), bytes.NewReader(wanted), flushing{w})
	if err != nil {
		slog.Debug("serve git fetch", "app", r.appID, "error", err) // Git has told the client, or the client has gone.
	}
	return nil
}

// servePush goes through an operation, so that a push is authorised, checked and audited as a deploy is.
func (h *Handler) servePush(w http.ResponseWriter, r request) error {
	body, err := r.body()
	if err != nil {
		return err
	}
	push, err := repos.ReadPushRequest(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/x-"+repos.PushService+"-result")
	if len(push.Updates) == 0 {
		return nil // Git tries its password on an empty request before it sends a large one.
	}
	in := api.PushInput{AppRef: api.AppRef{AppID: r.appID}, Upload: api.Upload{Content: body}, Updates: push.Updates}
	pushed, err := ops.Invoke(r.Context(), h.options.Registry, r.caller, api.PushCode, in)
	io.CopyN(io.Discard, body, api.MaxUpload) // Git reads no answer until it has sent everything.
	push.Report(w, pushed.Message, ops.Public(r.Context(), api.PushCode.Name, err))
	return nil
}

// flushing passes on git's progress and keep-alive lines as they come.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	defer http.NewResponseController(f.w).Flush()
	return f.w.Write(p)
}
