package tools

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/terminal"
)

func TestAnyResultIsCutToSizeAndALogKeepsItsEnd(t *testing.T) {
	var log []string
	for i := range 5000 {
		log = append(log, fmt.Sprintf(`<line n="%d">`, i))
	}
	huge := strings.Repeat("é\"<\x00", 100_000)
	for name, c := range map[string]struct {
		result json.RawMessage
		keeps  string
	}{
		"log":       {terminal.Success(api.LogPage{Lines: log, NextCursor: "c1"}), "4999"},
		"huge line": {terminal.Success(api.LogPage{Lines: []string{huge, "the cause"}}), "the cause"},
		"body":      {terminal.Success(api.AppAnswer{Status: 200, Body: huge}), `"status":200`},
		"failure":   {terminal.Failure(&api.Error{Code: api.CodeDeployFailed, Message: huge, Next: "Mend it.", LogTail: log}), "4999"},
	} {
		room := roomFor("Codex")
		result := room.fit(c.result, false)
		object := string(result.StructuredContent.(json.RawMessage))
		if sizeOf(result) > 9600 || !strings.Contains(object, c.keeps) || !strings.Contains(object, `"truncated":true`) {
			t.Errorf("%s: %d bytes: %.300s", name, sizeOf(result), object)
		}
	}
}
