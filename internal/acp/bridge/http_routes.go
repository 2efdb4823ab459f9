package bridge

import (
	"strings"
	"sync"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// routes remembers which session each unanswered request belongs to. Over HTTP a reply travels with its request's
// session, and does not name that itself.
type routes struct {
	fromAgent  sync.Map // key → session
	fromEditor sync.Map // key → sessionRequest
}

type sessionRequest struct {
	session, id string
}

// outgoing returns the session of a message to the agent, or "" if it belongs to the connection.
func (r *routes) outgoing(envelope *wire.Envelope) string {
	if envelope.IsReply() {
		session, _ := r.fromAgent.LoadAndDelete(envelope.Key())
		name, _ := session.(string)
		return name
	}
	session := strings.Clone(envelope.Params.Get("sessionId").Str)
	if envelope.IsRequest() && session != "" {
		r.fromEditor.Store(envelope.Key(), sessionRequest{session: session, id: strings.Clone(envelope.ID.Raw)})
	}
	return session
}

// expectReply records the session of one of the agent's requests.
func (r *routes) expectReply(key, session string) {
	r.fromAgent.Store(key, session)
}

// forget drops one of the editor's requests, and returns its session.
func (r *routes) forget(key string) string {
	value, _ := r.fromEditor.LoadAndDelete(key)
	asked, _ := value.(sessionRequest)
	return asked.session
}

// abandon drops all of the editor's requests in a session, and returns their ids.
func (r *routes) abandon(session string) (ids []string) {
	for key, value := range r.fromEditor.Range {
		if asked := value.(sessionRequest); asked.session == session && r.fromEditor.CompareAndDelete(key, value) {
			ids = append(ids, asked.id)
		}
	}
	return ids
}
