package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/clip"
	"github.com/ghosty/ghosty/internal/terminal"
)

// maxResult bounds a result as it is sent, which is twice: structured, and as text for clients that read only that.
// It leaves room under 10,000 bytes for the message around it.
const maxResult = 9600

// pageBytes is the most that one copy of a result's content can take.
const pageBytes = 4400

func resultOf(object json.RawMessage, failed bool) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(object)}}, StructuredContent: object, IsError: failed}
}

func fits(object json.RawMessage) bool {
	return len(object) <= maxResult/2 && sizeOf(resultOf(object, true)) <= maxResult
}

func sizeOf(value any) int {
	data, _ := json.Marshal(value)
	return len(data)
}

// paged asks for less and less, starting with size, until the page fits. That keeps its cursor true, where cutting would not.
func paged[Out any](size int, page func(size int) (Out, error)) (Out, error) {
	for {
		out, err := page(size)
		if err != nil || size <= 1 || fits(terminal.Success(out)) {
			return out, err
		}
		size = size * 3 / 4
	}
}

// pageByName pages a list that the server gives whole. The result has the items under key, and a name as its next_cursor.
func pageByName[Item any](key string, items []Item, name func(Item) string, cursor string) map[string]any {
	items = slices.DeleteFunc(items, func(item Item) bool { return name(item) <= cursor })
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(name(a), name(b)) })
	page, _ := paged(50, func(size int) (map[string]any, error) {
		if len(items) <= size {
			return map[string]any{key: items}, nil
		}
		return map[string]any{key: items[:size], "next_cursor": name(items[size-1])}, nil
	})
	return page
}

// offsetOf reads the cursor of a text that comes in pages.
func offsetOf(cursor string) (int, error) {
	offset, err := strconv.ParseUint(cmp.Or(cursor, "0"), 10, 30)
	if err != nil {
		return 0, api.Errorf(api.CodeInvalidInput, "That cursor does not belong to this call.").Then("Pass the next_cursor of the page before, or none.")
	}
	return int(offset), nil
}

// pageOfText returns the page that holds the most of a text from offset on. Next is the cursor of the rest, or "" at the end.
func pageOfText[Page any](text string, offset int, page func(part, next string) Page) Page {
	rest := text[min(offset, len(text)):]
	fitting, _ := paged(pageBytes, func(size int) (Page, error) {
		part := clip.To(rest, max(size, utf8.UTFMax))
		if len(part) >= len(rest) {
			return page(part, ""), nil
		}
		return page(part, strconv.Itoa(offset+len(part))), nil
	})
	return fitting
}

// fit is the last resort for a result that is too large: it cuts the largest list or text until all fits, and says so.
func fit(object json.RawMessage, failed bool) *sdk.CallToolResult {
	if fits(object) {
		return resultOf(object, failed)
	}
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	decoder.Decode(&fields) // It was encoded a moment ago.
	fields["truncated"] = true
	for {
		smaller, _ := json.Marshal(cut("", fields))
		if fits(smaller) || bytes.Equal(smaller, object) {
			return resultOf(smaller, failed)
		}
		object = smaller
	}
}

// cut returns a value with its largest part made smaller. A log keeps its end, where the error is; all else keeps its start.
func cut(key string, value any) any {
	switch value := value.(type) {
	case string:
		return clip.To(value, min(len(value)*3/4, pageBytes))
	case map[string]any:
		largest, size := "", -1
		for key, member := range value {
			if memberSize := sizeOf(member); memberSize > size {
				largest, size = key, memberSize
			}
		}
		if size >= 0 {
			value[largest] = cut(largest, value[largest])
		}
	case []any:
		if len(value) == 0 {
			return value
		}
		// One huge item must not push out all the others.
		if huge := slices.IndexFunc(value, func(item any) bool { return sizeOf(item) > pageBytes/4 }); huge >= 0 && len(value) <= 16 {
			value[huge] = cut("", value[huge])
			return value
		}
		keep := min(len(value)*3/4, pageBytes/2)
		if key == "lines" || key == "log_tail" {
			return value[len(value)-keep:]
		}
		return value[:keep]
	}
	return value
}
