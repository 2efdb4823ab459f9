package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// Token returns a request's credential: its bearer token, or else its token query parameter.
func Token(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return r.URL.Query().Get("token")
}

// RequireToken returns an Authorize function that admits one token, and never an empty one. The query counts even
// beside a header, which a proxy on the way may have replaced with its own.
func RequireToken(token string) func(*http.Request) bool {
	want := sha256.Sum256([]byte(token))
	matches := func(offered string) bool {
		got := sha256.Sum256([]byte(offered))
		return offered != "" && subtle.ConstantTimeCompare(got[:], want[:]) == 1
	}
	return func(r *http.Request) bool {
		return matches(Token(r)) || matches(r.URL.Query().Get("token"))
	}
}
