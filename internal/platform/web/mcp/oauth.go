package mcp

import (
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/identity"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	tokenPath            = "/oauth/token"
	registerPath         = "/oauth/register"
	maxOAuthBody         = 32 << 10
)

func grantTypes() []string { return []string{"authorization_code", "refresh_token"} }

// mountOAuth serves discovery (RFC 9728 and 8414), registration (RFC 7591) and the token endpoint.
func (h *handler) mountOAuth(routes *http.ServeMux) {
	resource := auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: h.OAuth.Resource(), AuthorizationServers: []string{h.Console}, BearerMethodsSupported: []string{"header"}, ResourceName: "Ghosty",
	})
	routes.Handle(resourceMetadataPath, resource)
	routes.Handle(resourceMetadataPath+api.MCPPath, resource)
	routes.HandleFunc("GET /.well-known/oauth-authorization-server", h.serveMetadata)
	routes.HandleFunc("POST "+registerPath, h.register)
	routes.HandleFunc("POST "+tokenPath, h.token)
}

// serveMetadata does not use the SDK's type, which always has a jwks_uri: strict clients refuse an empty one.
func (h *handler) serveMetadata(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"issuer":                                         h.Console,
		"authorization_endpoint":                         h.Console + api.AuthorizePath,
		"token_endpoint":                                 h.Console + tokenPath,
		"registration_endpoint":                          h.Console + registerPath,
		"response_types_supported":                       []string{"code"},
		"grant_types_supported":                          grantTypes(),
		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          []string{"none"},
		"client_id_metadata_document_supported":          true,
		"authorization_response_iss_parameter_supported": true,
	})
}

func (h *handler) register(w http.ResponseWriter, r *http.Request) {
	var asked oauthex.ClientRegistrationMetadata
	if body, err := readBody(w, r, maxOAuthBody); err != nil || json.Unmarshal(body, &asked) != nil {
		refuse(w, http.StatusBadRequest, "invalid_client_metadata", "The request is not a JSON object of at most 32 KB.")
		return
	}
	id, err := identity.RegisterClient(asked.ClientName, asked.RedirectURIs)
	if err != nil {
		refuse(w, http.StatusBadRequest, "invalid_redirect_uri", err.Error())
		return
	}
	writeJSON(w, http.StatusCreated, &oauthex.ClientRegistrationResponse{ClientID: id, ClientRegistrationMetadata: oauthex.ClientRegistrationMetadata{
		ClientName: asked.ClientName, RedirectURIs: asked.RedirectURIs, TokenEndpointAuthMethod: "none", GrantTypes: grantTypes(), ResponseTypes: []string{"code"},
	}})
}

func (h *handler) token(w http.ResponseWriter, r *http.Request) {
	caller := ops.Caller{Address: addressOf(r)}
	if limited := h.rate.Take(w, caller); limited != nil {
		refuse(w, http.StatusTooManyRequests, "temporarily_unavailable", limited.Message)
		return
	}
	body, err := readBody(w, r, maxOAuthBody)
	form, malformed := url.ParseQuery(string(body))
	if err != nil || malformed != nil {
		refuse(w, http.StatusBadRequest, "invalid_request", "The request is not a form of at most 32 KB.")
		return
	}
	in := api.TokenInput{
		GrantType: form.Get("grant_type"), ClientID: form.Get("client_id"), Code: form.Get("code"), CodeVerifier: form.Get("code_verifier"),
		RedirectURI: form.Get("redirect_uri"), RefreshToken: form.Get("refresh_token"), Resource: form.Get("resource"),
	}
	if user, _, ok := r.BasicAuth(); ok && in.ClientID == "" {
		in.ClientID, _ = url.QueryUnescape(user) // Some libraries name even a public client this way.
	}
	tokens, err := ops.Invoke(r.Context(), h.Registry, caller, api.CollectChatTokens, in)
	if err == nil {
		writeJSON(w, http.StatusOK, tokens)
		return
	}
	codes := map[api.Code]string{
		api.CodeSignInInvalid: "invalid_grant", api.CodeWrongResource: "invalid_target",
		api.CodeUnsupportedGrant: "unsupported_grant_type", api.CodeInvalidInput: "invalid_request",
	}
	if code := codes[api.CodeOf(err)]; code != "" {
		refuse(w, http.StatusBadRequest, code, err.Error())
	} else {
		refuse(w, http.StatusInternalServerError, "server_error", err.Error())
	}
}

func refuse(w http.ResponseWriter, status int, code, why string) {
	writeJSON(w, status, map[string]string{"error": code, "error_description": why})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	json.NewEncoder(w).Encode(value)
}
