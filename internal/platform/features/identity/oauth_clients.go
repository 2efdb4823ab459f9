package identity

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	// registeredPrefix starts the id of a client that registered. The rest is its metadata, so registering stores nothing
	// and holds on every server. No signature is needed, since anyone may register anything.
	registeredPrefix = "mcp-"
	maxClientID      = 1500
	maxDocument      = 16 << 10
)

// oauthClient is what a client says of itself. Every client is public: PKCE stands in for a secret.
type oauthClient struct {
	ID           string   `json:"client_id,omitempty"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
	// publisher is the host that served its metadata document, if one did.
	publisher string
}

// RegisterClient returns the id of a client (RFC 7591).
func RegisterClient(name string, redirectURIs []string) (id string, err error) {
	if len(redirectURIs) == 0 || slices.ContainsFunc(redirectURIs, func(uri string) bool { return parseRedirect(uri) == nil }) {
		return "", errors.New("each redirect_uri must use https, http on loopback or a program's own scheme, and have no fragment")
	}
	text, _ := json.Marshal(oauthClient{Name: label(name), RedirectURIs: redirectURIs}) // Text always encodes.
	if id = registeredPrefix + base64.RawURLEncoding.EncodeToString(text); len(id) > maxClientID {
		return "", errors.New("the redirect_uris take more than about 1,000 characters")
	}
	return id, nil
}

// parseRedirect returns nil for an address that a code must not be sent to.
func parseRedirect(text string) *url.URL {
	uri, err := url.Parse(text)
	if err != nil || uri.User != nil || uri.Opaque != "" || strings.ContainsAny(text, `#\`) || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil
	}
	if uri.Scheme == "https" && uri.Hostname() == "" || uri.Scheme == "http" && !isLoopback(uri) || opensBrowser(uri.Scheme) {
		return nil
	}
	return uri
}

// opensBrowser knows the schemes that a browser takes itself, or turns into a visit to a site. The approval page would say
// of one that the code stays on the person's computer.
func opensBrowser(scheme string) bool {
	if scheme == "http" || scheme == "https" {
		return false
	}
	wrappers := []string{"web+", "x-safari", "googlechrome", "microsoft-edge", "firefox", "brave", "opera-", "touch-http", "ddg"}
	return slices.Contains([]string{"", "javascript", "vbscript", "data", "blob", "file", "about", "ftp", "ws", "wss", "intent"}, scheme) ||
		slices.ContainsFunc(wrappers, func(prefix string) bool { return strings.HasPrefix(scheme, prefix) })
}

func isLoopback(uri *url.URL) bool {
	address, _ := netip.ParseAddr(uri.Hostname())
	return uri.Hostname() == "localhost" || address.IsLoopback()
}

// returnsTo reports whether the client listed an address. On loopback any port will do (RFC 8252, section 7.3).
func (c oauthClient) returnsTo(text string) bool {
	asked := parseRedirect(text)
	return asked != nil && slices.ContainsFunc(c.RedirectURIs, func(own string) bool {
		listed := parseRedirect(own)
		return own == text || listed != nil && listed.Scheme == "http" && asked.Scheme == "http" &&
			listed.Hostname() == asked.Hostname() && listed.RequestURI() == asked.RequestURI()
	})
}

func (o *OAuth) findClient(ctx context.Context, id, redirectURI string) (found oauthClient, err error) {
	encoded, registered := strings.CutPrefix(id, registeredPrefix)
	switch {
	case len(id) > maxClientID:
	case registered:
		if text, err := base64.RawURLEncoding.DecodeString(encoded); err == nil && json.Unmarshal(text, &found) == nil {
			return found, nil
		}
	case documentURL(id) != nil:
		found, err = o.fetchClient(ctx, id)
		// A server that is cut off from the internet still serves programs on people's own computers. Such a client is shown
		// with no name and no publisher, and gets only what registering would have given it.
		if back := parseRedirect(redirectURI); errors.Is(err, errOutOfReach) && back != nil && back.Scheme == "http" && isLoopback(back) {
			return oauthClient{RedirectURIs: []string{redirectURI}}, nil
		} else if err != nil {
			return found, api.Errorf(api.CodeInvalidInput, "The assistant's description of itself, at %s, cannot be used: %v.", label(documentURL(id).Host), err).
				Then("Try again. If it goes on, ask the server's administrator whether the server can reach that address.")
		}
		return found, nil
	}
	return found, badRequest("The assistant has not registered with this server.")
}

// documentURL returns nil for an id that is not the address of a client metadata document.
func documentURL(id string) *url.URL {
	uri := parseRedirect(id)
	if uri == nil || uri.Scheme != "https" || len(uri.Path) < 2 || path.Clean(uri.Path) != strings.TrimSuffix(uri.Path, "/") {
		return nil
	}
	return uri
}

var errOutOfReach = errors.New("it is out of this server's reach")

// fetchClient reads a client metadata document. Its errors tell nothing of what else is at the address.
func (o *OAuth) fetchClient(ctx context.Context, id string) (found oauthClient, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return found, errors.New("that is not an address")
	}
	request.Header.Set("Accept", "application/json")
	response, err := o.web.Do(request)
	if err != nil {
		return found, errOutOfReach
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, maxDocument)).Decode(&found) != nil || found.ID != id {
		return found, fmt.Errorf("it is not JSON of at most %d KB whose client_id is its own address", maxDocument>>10)
	}
	if label(found.Name) == "" || len(found.RedirectURIs) == 0 {
		return found, errors.New("it lacks client_name or redirect_uris")
	}
	found.publisher = request.URL.Host
	return found, nil
}

// describeClient says what the person must know to judge a request.
func describeClient(request store.OAuthRequest) *api.ChatClient {
	uri := parseRedirect(request.RedirectURI)
	if uri == nil {
		return nil
	}
	described := &api.ChatClient{Publisher: request.Publisher, ReturnsTo: uri.Host, Local: uri.Scheme != "https" || isLoopback(uri)}
	if !strings.HasPrefix(uri.Scheme, "http") {
		described.ReturnsTo = uri.Scheme + "://" + uri.Host
	}
	return described
}

func badRequest(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidInput, format, args...).Then("Nothing is connected. Remove the connection in your assistant, and add it again.")
}
