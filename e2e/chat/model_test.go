//go:build assistants

package chat

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/tidwall/gjson"
)

// toolSearch is how Claude Code's model loads tools, which are deferred until then.
const toolSearch = "ToolSearch"

type toolCall struct {
	tool      string
	arguments args
}

// scriptedModel stands in for Anthropic's and OpenAI's APIs. It makes one call of its script in each turn.
type scriptedModel struct {
	script []toolCall

	mu sync.Mutex
	// results are those that the assistant last showed it.
	results []string
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	text, _ := io.ReadAll(r.Body)
	send := func(kind string, event args) {
		event["type"] = kind
		data, _ := json.Marshal(event)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
	}
	switch request := gjson.ParseBytes(text); r.URL.Path {
	case "/v1/messages":
		m.answerClaude(request, send)
	case "/v1/responses":
		m.answerCodex(request, send)
	default:
		http.NotFound(w, r)
	}
}

// next returns the call that follows some results, with its arguments as JSON. The tool is "" at the script's end.
func (m *scriptedModel) next(results []gjson.Result) (id, tool, arguments string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results = nil
	for _, result := range results {
		m.results = append(m.results, result.String())
	}
	if len(results) >= len(m.script) {
		return "", "", ""
	}
	text, _ := json.Marshal(m.script[len(results)].arguments)
	return fmt.Sprint("call_", len(results)), m.script[len(results)].tool, string(text)
}

func (m *scriptedModel) answerClaude(request gjson.Result, send func(string, args)) {
	block, delta, reason := args{"type": "text", "text": ""}, args{"type": "text_delta", "text": "Done."}, "end_turn"
	if request.Get("tools.0").Exists() { // Other requests only name the conversation.
		if id, tool, arguments := m.next(request.Get(`messages.#.content.#(type=="tool_result")#|@flatten`).Array()); tool != "" {
			if tool != toolSearch {
				tool = "mcp__ghosty__" + tool
			}
			block = args{"type": "tool_use", "id": id, "name": tool, "input": args{}}
			delta, reason = args{"type": "input_json_delta", "partial_json": arguments}, "tool_use"
		}
	}
	usage := args{"input_tokens": 1, "output_tokens": 1}
	send("message_start", args{"message": args{"id": fmt.Sprint("msg_", request.Get("messages.#")), "type": "message", "role": "assistant", "model": request.Get("model").String(), "content": []args{}, "usage": usage}})
	send("content_block_start", args{"index": 0, "content_block": block})
	send("content_block_delta", args{"index": 0, "delta": delta})
	send("content_block_stop", args{"index": 0})
	send("message_delta", args{"delta": args{"stop_reason": reason}, "usage": usage})
	send("message_stop", args{})
}

func (m *scriptedModel) answerCodex(request gjson.Result, send func(string, args)) {
	item := args{"type": "message", "role": "assistant", "content": []args{{"type": "output_text", "text": "Done."}}}
	if id, tool, arguments := m.next(request.Get(`input.#(type=="function_call_output")#.output`).Array()); tool != "" {
		item = args{"type": "function_call", "call_id": id, "namespace": "mcp__ghosty", "name": tool, "arguments": arguments}
	}
	send("response.created", args{"response": args{"id": "response"}})
	send("response.output_item.done", args{"item": item})
	send("response.completed", args{"response": args{"id": "response"}})
}
