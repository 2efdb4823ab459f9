package wire

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// JSON-RPC error codes.
const (
	CodeParseError     = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInternalError  = -32603
)

// Envelope is the top level of a JSON-RPC message. It shares the message's memory: clone any string that is kept.
// Each member's Index is its position in the message.
type Envelope struct {
	ID, Method, Params, Result, Error gjson.Result

	// Ambiguous is set when the method is given twice or in another letter case, so that parsers may disagree on it.
	Ambiguous bool
}

// Parse views a message as JSON without copying it.
func Parse(message []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(message), len(message)))
}

// Open reads the envelope of a message, or as much of it as a truncated one holds.
func Open(message gjson.Result) (envelope Envelope) {
	if !message.IsObject() {
		return envelope
	}
	message.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			envelope.ID = value
		case "method":
			envelope.Ambiguous = envelope.Ambiguous || envelope.Method.Exists()
			envelope.Method = value
		case "params":
			envelope.Params = value
		case "result":
			envelope.Result = value
		case "error":
			envelope.Error = value
		default:
			envelope.Ambiguous = envelope.Ambiguous || strings.EqualFold(key.Str, "method")
		}
		return true
	})
	return envelope
}

// IsRequest reports whether the message expects a reply.
func (e *Envelope) IsRequest() bool {
	return e.ID.Exists() && e.Method.Exists()
}

// IsReply reports whether the message answers a request.
func (e *Envelope) IsReply() bool {
	return e.ID.Exists() && !e.Method.Exists()
}

// OpensSession reports whether the message starts or returns to a session. Its params then have cwd and mcpServers.
func (e *Envelope) OpensSession() bool {
	switch e.Method.Str {
	case "session/new", "session/load", "session/resume", "session/fork":
		return true
	default:
		return false
	}
}

// Key is the same for a request and its reply, even if the peer spells the id another way (1.0 as 1).
func (e *Envelope) Key() string {
	switch {
	case e.ID.Type == gjson.String:
		return `"` + e.ID.Str
	case e.ID.Type == gjson.Number && strings.ContainsAny(e.ID.Raw, ".eE"):
		return strconv.FormatFloat(e.ID.Num, 'f', -1, 64)
	default:
		return strings.Clone(e.ID.Raw)
	}
}

// ErrorReply builds the error reply to the request whose id is the given JSON text.
func ErrorReply(id string, code int, text string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, Quote(text))
}

// Quote returns text as a JSON string.
func Quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// Undeliverable builds the error that stands in for a message that cannot be passed on, so that nobody waits for
// ever: a request's goes back to its sender, and a reply's goes onward. Both are nil when no id can be read.
func Undeliverable(message []byte, text string) (back, onward []byte) {
	envelope := Open(Parse(message))
	switch {
	case !json.Valid([]byte(envelope.ID.Raw)):
		return nil, nil
	case envelope.Result.Exists() || envelope.Error.Exists():
		return nil, ErrorReply(envelope.ID.Raw, CodeInternalError, text)
	default:
		return ErrorReply(envelope.ID.Raw, CodeInvalidRequest, text), nil
	}
}
