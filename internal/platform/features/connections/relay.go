package connections

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/forward"
	"github.com/ghosty/ghosty/internal/platform/infra/pathprefix"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/redact"
)

// newTransport follows no redirect and uses no proxy, so a credential goes only to the address that the policy saw.
func (s *Service) newTransport(private bool) *http.Transport {
	return &http.Transport{
		DialContext: s.dialer(private).DialContext, ForceAttemptHTTP2: true, TLSHandshakeTimeout: 15 * time.Second,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second, MaxResponseHeaderBytes: 256 << 10,
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
}

// integrationCall is a request's path, taken apart. The mount is what comes before the rest.
type integrationCall struct{ name, mount, rest string }

// splitIntegrationCall finds the integration in the path, or in the key of an SDK that can be given only a host and port.
func splitIntegrationCall(r *http.Request) (integrationCall, bool) {
	path := forward.Path(r.URL)
	if below, found := strings.CutPrefix(path, api.IntegrationsPath+"/"); found {
		name, _, _ := strings.Cut(below, "/")
		return integrationCall{name, api.IntegrationsPath + "/" + name, below[len(name):]}, true
	}
	name, found := strings.CutPrefix(r.Header.Get("Authorization"), bearer+api.PlaceholderKey)
	return integrationCall{name: name, rest: path}, found
}

// opened is a credential that is ready for use.
type opened struct {
	sealed     []byte
	credential string
	redactor   *redact.Redactor
}

// open keeps the latest of each credential, since a redactor takes long to make.
func (s *Service) open(g grant) (*opened, error) {
	key := store.UseKey{IntegrationID: g.ID, Testing: g.use.Testing}
	if kept, found := s.credentials.Load(key); found && bytes.Equal(kept.(*opened).sealed, g.sealed) {
		return kept.(*opened), nil
	}
	plain, err := s.Vault.Open(g.sealed, binding(g.Integration))
	if err != nil {
		return nil, err
	}
	o := &opened{g.sealed, string(plain), redact.New(g.preset.secretsIn(string(plain)))}
	s.credentials.Store(key, o)
	return o, nil
}

// relay makes a call to an integration, with its credential. It returns an error only if nothing was written.
func (g *gateway) relay(w http.ResponseWriter, r *http.Request, call integrationCall) error {
	// The path follows a host that is thrown away, so that nothing in it can be read as one.
	below, err := url.Parse("https://integration" + call.rest)
	switch {
	case err != nil || call.rest != "" && call.rest[0] != '/' || !pathprefix.Match("", below):
		return api.Errorf(api.CodeNoAccess, "That path leads outside the integration.").Then("Use a path with no .. or backslash in it, and encode it only once.")
	case !slices.Contains(methods, r.Method) || r.Header.Get("Upgrade") != "" && r.Header.Get("Upgrade") != "h2c":
		return invalid("An integration takes ordinary HTTP calls, and no WebSocket.", "Use one of "+strings.Join(methods, ", ")+". The answer may be a stream.")
	}
	below.RawQuery = r.URL.RawQuery
	ctx, stop, found, err := g.watch(r.Context(), call.name, func(found grant) error { return found.covers(r.Method, below) })
	defer stop()
	if err != nil {
		return err
	} else if found.preset.kind != api.IntegrationHTTP {
		return invalid("The integration "+call.name+" is not an HTTP API.", describeIntegration(found.Integration).Usage+".")
	}
	secret, err := g.open(found)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, found.Settings.V.Address+call.rest, r.Body)
	if err != nil {
		return err
	}
	request.URL.RawQuery, request.ContentLength, request.Header = r.URL.RawQuery, r.ContentLength, outgoing(r.Header)
	request.Header.Set(cmp.Or(found.preset.header, found.Settings.V.Header), found.preset.headerValue(secret.credential))
	if err := g.spend(ctx, found.use, call.name, found.limits.DailyCalls, 1); err != nil {
		return err
	}

	var tokens tokenCounter
	failed := true
	defer func() {
		use := tokens.use()
		if failed {
			use.Errors = 1
		}
		g.meters.of(found.use).add(use)
	}()
	control := http.NewResponseController(w)
	control.EnableFullDuplex()
	answer, err := g.transports[found.Settings.V.Private].RoundTrip(request)
	if err != nil && api.CodeOf(context.Cause(ctx)) != "" {
		return context.Cause(ctx)
	} else if err != nil {
		return found.unreachable(err, secret.redactor.String(err.Error()))
	}
	defer answer.Body.Close()
	if slices.ContainsFunc(answer.Header["Content-Encoding"], func(e string) bool { return e != "identity" }) && r.Method != http.MethodHead || answer.StatusCode < 200 {
		return found.unreachable(nil, "its answer was in an encoding that was not asked for, and cannot be checked for the credential")
	}
	incoming(w.Header(), answer, secret.redactor, found.Settings.V.Address, call.mount)
	w.WriteHeader(answer.StatusCode)

	var body io.Reader = answer.Body
	if found.preset.model && r.Method == http.MethodPost { // Reading a stored answer again costs nothing.
		body = io.TeeReader(body, &tokens)
	}
	var out io.Writer = w
	if answer.ContentLength < 0 {
		out = flushing{w, control}
		control.Flush()
	}
	clean := secret.redactor.ExactWriter(out)
	if _, err := io.Copy(clean, body); err != nil {
		panic(http.ErrAbortHandler) // So that the app cannot take a part for the whole.
	}
	clean.Close()
	failed = answer.StatusCode >= 400
	return nil
}

type flushing struct {
	io.Writer
	control *http.ResponseController
}

func (f flushing) Write(part []byte) (int, error) {
	n, err := f.Writer.Write(part)
	return n, cmp.Or(err, f.control.Flush())
}

var hopHeaders = []string{"Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization", "Proxy-Authenticate", "Te", "Trailer", "Transfer-Encoding", "Upgrade"}

// outgoing leaves out the placeholder key, and whatever could make a service take the call for another host, path or method.
// Without Accept-Encoding the transport asks for gzip and undoes it, so the answer can be read.
func outgoing(from http.Header) http.Header {
	header := http.Header{}
	for name, values := range from {
		switch plain := strings.ToLower(strings.ReplaceAll(name, "_", "-")); plain {
		case "authorization", "accept-encoding", "expect", "http2-settings", "forwarded", "x-host", "x-original-url", "x-rewrite-url",
			"x-http-method", "x-http-method-override", "x-method-override":
		default:
			if !slices.Contains(hopHeaders, name) && !strings.HasPrefix(plain, "x-forwarded-") && !strings.Contains(values[0], api.PlaceholderKey) {
				header[name] = values
			}
		}
	}
	return header
}

// incoming copies an answer's headers without the credential, or a cookie that could stand in for it.
// A redirect within the integration comes back through the gateway. The app follows any other by itself, with no credential.
func incoming(to http.Header, answer *http.Response, redactor *redact.Redactor, address, mount string) {
	if location, err := answer.Location(); err == nil {
		answer.Header.Set("Location", location.String())
		if rest, within := strings.CutPrefix(location.String(), address+"/"); within {
			answer.Header.Set("Location", mount+"/"+strings.TrimLeft(rest, `/\`))
		}
	}
	for name, values := range answer.Header {
		if name == "Set-Cookie" || name == "Alt-Svc" || name == "Content-Length" && answer.Request.Method != http.MethodHead || slices.Contains(hopHeaders, name) {
			continue
		}
		for _, value := range values {
			to[name] = append(to[name], redactor.String(value))
		}
	}
}
