package appconfig

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// SetString sets one top-level key of a config, and keeps its comments, line ends and layout.
// A new key goes after "name", or else first. The result is UTF-8. Its errors are of type *problem.Problem.
func SetString(data []byte, key, value string) ([]byte, error) {
	return set(data, key, hujson.String(value), func(object *hujson.Object) int { return indexOfMember(object, "name") + 1 })
}

// Set is SetString for any value, written on one line. A new key goes last.
func Set(data []byte, key string, value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // Commands have && in them.
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	parsed, err := hujson.Parse(text.Bytes())
	if err != nil {
		return nil, err
	}
	parsed.Format()
	return set(data, key, parsed.Value, func(object *hujson.Object) int { return len(object.Members) })
}

func set(data []byte, key string, value hujson.ValueTrimmed, position func(*hujson.Object) int) ([]byte, error) {
	doc, mistake := readDocument(data)
	if mistake != nil {
		return nil, mistake
	}
	object := doc.root.Value.(*hujson.Object)
	if i := indexOfMember(object, key); i >= 0 {
		object.Members[i].Value.Value = value
	} else {
		insertMember(object, position(object), key, value)
	}
	// readDocument added the last line end.
	text := bytes.TrimSuffix(doc.root.Pack(), []byte("\n"))
	if mark := []byte("\ufeff"); bytes.HasPrefix(data, mark) {
		text = slices.Concat(mark, text)
	}
	return text, nil
}

func indexOfMember(object *hujson.Object, key string) int {
	return slices.IndexFunc(object.Members, func(member hujson.ObjectMember) bool { return memberName(member) == key })
}

// insertMember adds a member that is spaced like its neighbour.
func insertMember(object *hujson.Object, at int, key string, value hujson.ValueTrimmed) {
	added := hujson.ObjectMember{
		Name:  hujson.Value{Value: hujson.String(key)},
		Value: hujson.Value{Value: value, BeforeExtra: hujson.Extra(" ")},
	}
	if len(object.Members) == 0 {
		object.Members = append(object.Members, added)
		return
	}
	neighbour := object.Members[max(0, at-1)]
	if len(neighbour.Value.BeforeExtra) == 0 {
		added.Value.BeforeExtra = nil
	}
	following := &object.AfterExtra
	if at < len(object.Members) {
		following = &object.Members[at].Name.BeforeExtra
	} else if neighbour.Value.AfterExtra != nil {
		added.Value.AfterExtra = hujson.Extra{} // The tree's way to say "trailing comma".
	}

	added.Name.BeforeExtra = added.Value.BeforeExtra
	if indent := lastLineBreak(neighbour.Name.BeforeExtra); indent != nil {
		// A comment at the end of the line before stays on that line.
		comment := restOfLine(*following)
		*following = (*following)[len(comment):]
		added.Name.BeforeExtra = slices.Concat(comment, indent)
	}
	object.Members = slices.Insert(object.Members, at, added)
}

// lastLineBreak returns the line end and indentation that space ends with, or nil if it ends otherwise.
func lastLineBreak(space []byte) []byte {
	unindented := bytes.TrimRight(space, " \t")
	for _, lineEnd := range []string{"\r\n", "\n"} {
		if bytes.HasSuffix(unindented, []byte(lineEnd)) {
			return space[len(unindented)-len(lineEnd):]
		}
	}
	return nil
}

// restOfLine returns what space holds before its first line end, unless that is inside a comment.
func restOfLine(space hujson.Extra) []byte {
	end := bytes.IndexByte(space, '\n')
	if end < 0 || !space[:end+1].IsValid() {
		return nil
	}
	return bytes.TrimSuffix(space[:end], []byte("\r"))
}
