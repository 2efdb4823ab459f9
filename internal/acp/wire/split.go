package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"

	"github.com/tidwall/gjson"
)

// ErrNotJSON reports text that is neither a JSON object nor a batch of them.
var ErrNotJSON = errors.New("the text is not a JSON-RPC message")

// Split yields the messages in a frame, each valid JSON on a single line. A message that was on one line keeps its
// bytes; one that spanned several loses only the white space between its tokens. Any other text comes with ErrNotJSON.
func Split(frame []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		rest := bytes.TrimSpace(frame)
		for len(rest) > 0 {
			line, after, _ := bytes.Cut(rest, []byte("\n"))
			line = bytes.TrimSpace(line)
			if !isMessage(line) {
				decode(rest, yield)
				return
			}
			if !yield(line, nil) {
				return
			}
			rest = bytes.TrimSpace(after)
		}
	}
}

// isMessage is the quick test for the usual case. What fails it goes to decode, which has the last word.
func isMessage(line []byte) bool {
	return isContainer(line) && bytes.IndexByte(line, '\r') < 0 && isShallow(line) && gjson.ValidBytes(line)
}

func isContainer(value []byte) bool {
	return value[0] == '{' || value[0] == '['
}

// isShallow guards gjson's validator, which recurses once for each level of nesting.
func isShallow(line []byte) bool {
	const levels = 10_000 // encoding/json's own limit
	return len(line) <= levels || bytes.Count(line, []byte("{"))+bytes.Count(line, []byte("[")) <= levels
}

// decode splits text in which line breaks are no guide. After a fault it starts again on the following line.
func decode(text []byte, yield func([]byte, error) bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for int(decoder.InputOffset()) < len(text) {
		start := int(decoder.InputOffset())
		var value json.RawMessage
		if err := decoder.Decode(&value); err == nil && isContainer(value) {
			if !yield(oneLine(value), nil) {
				return
			}
			continue
		}
		text = bytes.TrimSpace(text[start:])
		end := endOfFault(text)
		if !yield(bytes.TrimSpace(text[:end]), ErrNotJSON) {
			return
		}
		text = bytes.TrimSpace(text[end:])
		decoder = json.NewDecoder(bytes.NewReader(text))
	}
}

// endOfFault returns the end of the line on which text, which starts with no message, goes wrong.
func endOfFault(text []byte) int {
	fault := 0
	var syntax *json.SyntaxError
	if err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage)); errors.As(err, &syntax) {
		fault = max(int(syntax.Offset)-1, 0)
	} else if err != nil {
		return len(text)
	}
	if length := bytes.IndexByte(text[fault:], '\n'); length >= 0 {
		return fault + length
	}
	return len(text)
}

func oneLine(value []byte) []byte {
	if !bytes.ContainsAny(value, "\r\n") {
		return value
	}
	var line bytes.Buffer
	_ = json.Compact(&line, value) // the decoder has accepted it
	return line.Bytes()
}
