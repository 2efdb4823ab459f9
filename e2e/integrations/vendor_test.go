package integrations

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// marker starts every credential that the tests store, and must be found nowhere.
const marker = "MARKER-9f3c71d2e8"

// vendors plays every outside service. Its OpenAI stream goes on only once the test has seen the first word arrive.
func vendors(proceed <-chan struct{}, elsewhere string) http.Handler {
	mux := http.NewServeMux()
	keyed := func(pattern, header, key string, serve http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(header) != key {
				http.Error(w, "wrong key", http.StatusUnauthorized)
				return
			}
			serve(w, r)
		})
	}
	keyed("POST /openai/v1/chat/completions", "Authorization", "Bearer "+marker+"-openai", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"first"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		select {
		case <-proceed:
		case <-r.Context().Done():
		}
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":" second"}}],"usage":{"prompt_tokens":4321,"completion_tokens":8765}}`+"\n\ndata: [DONE]\n\n")
	})
	keyed("POST /anthropic/v1/messages", "X-Api-Key", marker+"-anthropic", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range [][2]string{
			{"message_start", `,"message":{"id":"m","role":"assistant","content":[],"usage":{"input_tokens":12,"output_tokens":1}}`},
			{"content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`},
			{"content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":"Hello there"}`},
			{"content_block_stop", `,"index":0`},
			{"message_delta", `,"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":34}`},
			{"message_stop", ""},
		} {
			fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event[0], event[0], event[1])
			w.(http.Flusher).Flush()
		}
	})
	keyed("POST /stripe/v1/customers", "Authorization", "Bearer "+marker+"-stripe", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"id":"cus_1","email":%q}`, r.FormValue("email"))
	})
	keyed("POST /slack/chat.postMessage", "Authorization", "Bearer "+marker+"-slack", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"ok":true,"channel":%q}`, r.FormValue("channel"))
	})
	mux.Handle("/echo/moved", http.RedirectHandler("/echo/here", http.StatusFound))
	mux.Handle("/echo/away", http.RedirectHandler(elsewhere, http.StatusFound))
	mux.HandleFunc("/echo/", func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("X-Key")
		w.Header().Set("X-Echo", key)
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		headers, _ := json.Marshal(r.Header)
		fmt.Fprintf(zipped, "%s key:%s %s %s", r.URL.Path, strings.TrimPrefix(key, marker+"-"), headers, key[:8])
		zipped.Flush()
		w.(http.Flusher).Flush()
		fmt.Fprint(zipped, key[8:])
	})
	return mux
}
