package recipe

import (
	"fmt"
	"strings"
	"testing"
)

func TestKeysMayBeInAnyLetterCaseButNamesKeepTheirs(t *testing.T) {
	parsed, err := parse("r.yaml", []byte("---\nCommand: cat\nmemorymb: 99\nENV: {Url: a}\nMCPServers:\n  Url: &s {URL: b}\n  two: {<<: *s}\n---\n"))
	if err != nil || parsed.Command != "cat" || parsed.MemoryMB != 99 || parsed.Env["Url"] != "a" || parsed.MCPServers["Url"].URL != "b" || parsed.MCPServers["two"].URL != "b" {
		t.Errorf("got %+v, %v", parsed, err)
	}
}

func TestNoPartOfARecipeIsIgnored(t *testing.T) {
	for text, want := range map[string]string{
		"command: a\n---\ninstall: b":   "more after a --- line",
		"command: a\nCommand: b":        "line 2: this key is repeated",
		"mcpServers:\n  a: {args: [b]}": "line 2: a recipe has no key args",
		"command: a\nsk-ant-hunter2: b": "line 2: a recipe has no such key",
	} {
		if _, err := parse("r.yaml", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
