package bridge

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// streamServer greets over HTTP, and leaves later POSTs and each stream to the test.
func streamServer(t *testing.T, post http.HandlerFunc, stream func(w io.Writer, session string, gone <-chan struct{})) *editor {
	address := listen(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get(connectionHeader) == "":
			greeter(w, r)
		case r.Method == http.MethodPost:
			post(w, r)
		case r.Method == http.MethodGet:
			w.(http.Flusher).Flush()
			stream(w, r.Header.Get(sessionHeader), r.Context().Done())
		}
	})
	e := startBridge(t, overHTTP(address), nil)
	e.send(hello)
	e.expect(welcome)
	return e
}

func TestEventsBecomeLinesUntilTheStreamEnds(t *testing.T) {
	t.Parallel()
	posted := make(chan struct{})
	e := streamServer(t, func(http.ResponseWriter, *http.Request) { close(posted) }, func(w io.Writer, _ string, _ <-chan struct{}) {
		<-posted
		fmt.Fprint(w, ": alive\n\nevent: message\r\ndata: {\r\ndata:\"n\": 1\r\ndata: }\r\n\r\ndata: {\"n\":2}\n\ndata: {\"n\":3}")
	})
	e.send(`{"id":2,"method":"session/list"}`)
	e.expect(`{"n":1}`, `{"n":2}`)
	e.expectError("2", "connection closed")
	e.expectEnd(true)
}

func TestARefusedPostFailsOnlyItsRequest(t *testing.T) {
	t.Parallel()
	e := streamServer(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "large") {
			http.Error(w, "too much", http.StatusRequestEntityTooLarge)
		} else {
			http.Error(w, "unknown connection", http.StatusNotFound)
		}
	}, func(_ io.Writer, _ string, gone <-chan struct{}) { <-gone })
	e.send(`{"id":2,"method":"large"}`)
	e.expectError("2", "HTTP 413: too much")
	e.send(`{"id":3,"method":"small"}`)
	e.expectError("3", "connection closed (HTTP 404: unknown connection)")
	e.expectEnd(true)
}

func TestASessionsLostStreamFailsItsRequestsAndReopens(t *testing.T) {
	t.Parallel()
	posts := make(chan string, 2)
	e := streamServer(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
	}, func(w io.Writer, session string, gone <-chan struct{}) {
		if session == "" {
			<-gone
		} else if strings.Contains(<-posts, `"id":3`) {
			fmt.Fprint(w, "data: {\"id\":3,\"result\":{}}\n\n")
		}
	})
	e.send(`{"id":2,"method":"session/prompt","params":{"sessionId":"s"}}`)
	e.expectError("2", "stopped sending")
	e.send(`{"id":3,"method":"session/prompt","params":{"sessionId":"s"}}`)
	e.expect(`{"id":3,"result":{}}`)
}
