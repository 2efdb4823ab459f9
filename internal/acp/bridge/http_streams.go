package bridge

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/internal/acp/wire"
)

// settleTime is how long the sessions' streams must be quiet to count as having caught up with the connection's.
const settleTime = 50 * time.Millisecond

// eventStream is one GET of an httpLink.
type eventStream struct {
	opened chan struct{}
	err    error // set before opened closes

	// progress goes up before and after each event is passed on, so it is odd while one is waiting for the editor.
	progress atomic.Int64
}

func (s *eventStream) await() error {
	<-s.opened
	return s.err
}

// settle returns once the stream has been quiet for a moment. Nothing orders one stream against another, so this is
// how a reply on the connection's stream is kept behind the history that the agent sent before it.
func (s *eventStream) settle() {
	const maxRounds = 100 // a session in mid-turn is never quiet
	for range maxRounds {
		before := s.progress.Load()
		time.Sleep(settleTime)
		if before%2 == 0 && s.progress.Load() == before {
			return
		}
	}
}

// stream returns a session's stream, and starts opening it if need be.
func (l *httpLink) stream(session string) *eventStream {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.streams[session] == nil {
		l.streams[session] = &eventStream{opened: make(chan struct{})}
		go l.listen(session, l.streams[session])
	}
	return l.streams[session]
}

func (l *httpLink) listen(session string, stream *eventStream) {
	target, connection := l.target()
	response, err := l.request(l.ctx, http.MethodGet, target, connection, session, nil)
	stream.err = err
	close(stream.opened)
	if err == nil {
		defer response.Body.Close()
		err = readEvents(response.Body, func(event []byte) {
			stream.progress.Add(1)
			defer stream.progress.Add(1)
			l.route(session, event)
			l.take(event)
		})
	}

	if session == "" || errors.Is(err, wire.ErrTooLarge) {
		if err == io.EOF {
			err = &wire.CloseError{Code: wire.CloseNormal}
		}
		l.settleSessions()
		l.end(err)
		return
	}
	// The session's next message opens a new stream, but replies may have been lost with this one.
	l.mu.Lock()
	delete(l.streams, session)
	l.mu.Unlock()
	if stream.err == nil {
		for _, id := range l.routes.abandon(session) {
			l.dialer.reporter.print(sessionInterrupted.with())
			l.take(wire.ErrorReply(id, wire.CodeInternalError, l.dialer.reporter.text(sessionInterrupted.with())))
		}
	}
}

// route learns from an event before the editor sees it, so that whatever the editor sends in answer finds its way.
func (l *httpLink) route(session string, event []byte) {
	envelope := wire.Open(wire.Parse(event))
	switch {
	case envelope.IsRequest():
		l.routes.expectReply(envelope.Key(), session)
	case envelope.IsReply():
		if askedIn := l.routes.forget(envelope.Key()); askedIn != "" && askedIn != session {
			l.stream(askedIn).settle()
		}
		if created := envelope.Result.Get("sessionId").Str; created != "" {
			l.stream(strings.Clone(created))
		}
	}
}

// settleSessions lets the sessions' last events through before the link ends.
func (l *httpLink) settleSessions() {
	l.mu.Lock()
	streams := slices.Collect(maps.Values(l.streams))
	l.mu.Unlock()
	var settling sync.WaitGroup
	for _, stream := range streams {
		settling.Go(stream.settle)
	}
	settling.Wait()
}
