package agents

import (
	"strings"
	"testing"
)

func TestServersAreAddedOnlyToMessagesThatOpenASession(t *testing.T) {
	const ours = `"name":"ghosty","command":"/bin/sh","env":[]}`
	conversation := [][2]string{
		{`{"id":1, "method":"session/prompt","params":{"mcpServers":[]}}`},
		{`{"id":1, "method":"session/new","params":null}`},
		{
			`{"id":2, "params":{"cwd":"/root","mcpServers":[{"name":"ghosty"},{"name":"theirs"}],"n":9007199254740993}, "method":"session/new"}`,
			`{"id":2, "params":{"cwd":"/root","mcpServers":[{"name":"theirs"},{` + ours + `],"n":9007199254740993}, "method":"session/new"}`,
		},
		{`{"method":"initialize","params":{"protocolVersion":2}}`},
		{`{"method":"session/resume","params":{}}`, `{"method":"session/resume","params":{"mcpServers":[{"type":"stdio",` + ours + `]}}`},
	}
	var sent, want, got strings.Builder
	for _, message := range conversation {
		if message[1] == "" {
			message[1] = message[0]
		}
		sent.WriteString(message[0] + "\n")
		want.WriteString(message[1] + "\n")
	}
	addServers(&got, strings.NewReader(sent.String()), []mcpServer{{Name: "ghosty", Command: "/bin/sh", Env: []entry{}}})
	if got.String() != want.String() {
		t.Errorf("got\n%swant\n%s", &got, &want)
	}
}
