package page

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
)

// A browser's form is always answered with a redirect, so that Reload and Back never send it again. When the answer is
// a page, such as a refusal or a link that is shown once, it waits in the store, where any server finds it. It is
// sealed with a key that only the browser's cookie holds.

const (
	resultCookie = "result"
	resultLife   = time.Minute
	// maxStrangersResult keeps someone who is not signed in from filling the store.
	maxStrangersResult = 16 << 10
)

// Results keeps the pages that answer forms.
type Results interface {
	PutFormResult(ctx context.Context, id string, sealed []byte, expires store.Time) error
	TakeFormResult(ctx context.Context, id string) ([]byte, error)
}

// response is a rendered page.
type response struct {
	Status int
	Policy string
	HTML   string
}

func (p response) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", p.Policy)
	w.WriteHeader(p.Status)
	io.WriteString(w, p.HTML) // If this fails, nobody is left to tell.
}

// resultKeys derives where the result for this address is kept, and what seals it, from a cookie's secret.
func (r *Request) resultKeys(secret string) (id string, seal *vault.Vault) {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(secret+" "+r.HTTP.URL.RequestURI()))), vault.New(sha256.Sum256([]byte(secret)))
}

// redirectToResult reports whether it answered. If the store takes no writes, the page must be sent as it is.
func (r *Request) redirectToResult(result response) bool {
	fromForm := strings.HasPrefix(r.HTTP.Pattern, http.MethodPost) && strings.Contains(r.HTTP.Header.Get("Accept"), "text/html")
	if !fromForm || !r.Caller.SignedIn() && len(result.HTML) > maxStrangersResult {
		return false
	}
	secret := rand.Text()
	id, seal := r.resultKeys(secret)
	plain, _ := json.Marshal(result) // It is plain data.
	if err := r.deps.Results.PutFormResult(r.HTTP.Context(), id, seal.Seal(plain, id), store.Now().Add(resultLife)); err != nil {
		slog.Warn("keep the result of a form", "error", err)
		return false
	}
	r.SetCookie(resultCookie, secret, resultLife)
	r.Redirect(r.HTTP.URL.RequestURI())
	return true
}

// showResult answers with the result that waits for this browser at this address, and reports whether there was one.
func (r *Request) showResult() bool {
	secret := r.Cookie(resultCookie)
	if secret == "" || r.HTTP.Method != http.MethodGet || r.Polling() {
		return false
	}
	id, seal := r.resultKeys(secret)
	sealed, err := r.deps.Results.TakeFormResult(r.HTTP.Context(), id)
	if err != nil {
		return false
	}
	var result response
	if plain, err := seal.Open(sealed, id); err != nil || json.Unmarshal(plain, &result) != nil {
		return false
	}
	r.ClearCookie(resultCookie)
	result.write(r.w)
	return true
}
