package edge

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ghosty/ghosty/internal/forward"
	"github.com/ghosty/ghosty/internal/platform/infra/access"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const (
	maxCachedVisits = 20_000
	// maxCookiesTried bounds the work that one request can cause.
	maxCookiesTried = 4
)

// visit is a sign-in to an app that holds now. It is never changed.
type visit struct {
	store.AppSession
	token    string
	identity forward.Identity
}

// visits remembers those in use, so that a request needs no database.
type visits struct {
	db *store.Store

	mu      sync.RWMutex
	byToken map[string]*visit
	// changes counts the calls to forget.
	changes atomic.Uint64
}

func newToken() string { return rand.Text() }

func digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// visitOf returns the request's sign-in to this app at this host, or nil. Over plain HTTP a page on another host
// can plant a cookie of the same name beside the real one, so more than one is tried.
func (e *Edge) visitOf(r *http.Request, host, appID string) (*visit, error) {
	cookies := r.CookiesNamed(e.visitCookie)
	for _, cookie := range cookies[:min(len(cookies), maxCookiesTried)] {
		found, err := e.visits.find(r.Context(), cookie.Value)
		if err != nil || found != nil && found.Host == host && found.AppID == appID {
			return found, err
		}
	}
	return nil, nil
}

// find returns nil if the token is unknown, its session has ended, or its person may no longer open the app.
func (v *visits) find(ctx context.Context, token string) (*visit, error) {
	v.mu.RLock()
	found, changes := v.byToken[token], v.changes.Load()
	v.mu.RUnlock()
	if found != nil && store.Now() < found.ExpiresAt {
		return found, nil
	}

	found, err := v.load(ctx, token)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("find visit: %w", err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byToken == nil || len(v.byToken) >= maxCachedVisits {
		v.byToken = map[string]*visit{}
	}
	if v.changes.Load() == changes { // Otherwise what was read may be out of date already.
		v.byToken[found.token] = found
	}
	return found, nil
}

func (v *visits) load(ctx context.Context, token string) (*visit, error) {
	row, err := v.db.AppSession(ctx, digest(token))
	if err != nil {
		return nil, err
	}
	session, err := v.db.LiveCredential(ctx, row.SessionID)
	if err != nil {
		return nil, err
	}
	role, allowed, err := access.Visitor(ctx, v.db, row.AppID, session.Person.ID)
	if err != nil {
		return nil, err
	} else if !allowed {
		return nil, store.ErrNotFound
	}
	return &visit{AppSession: row, token: strings.Clone(token), identity: forward.NewIdentity(session.Person.ID, session.Person.Email, session.Person.Name, role)}, nil
}

// forget drops an app's visits from memory, or all of them.
func (v *visits) forget(appID string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.changes.Add(1)
	maps.DeleteFunc(v.byToken, func(_ string, cached *visit) bool { return appID == "" || cached.AppID == appID })
}
