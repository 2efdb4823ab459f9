package bridge

import (
	"io"
	"strings"
	"testing"
)

func TestSettingsAreCheckedBeforeConnecting(t *testing.T) {
	const secure = "wss://agent.example.com/acp"
	withToken := env{"GHOSTY_ACP_TOKEN": "s3cret"}
	for _, test := range []struct {
		address   string
		variables env
		want      string // in the error; empty if there is none
	}{
		{secure, withToken, ""},
		{"WS://127.0.0.1:1/acp", withToken, ""},
		{"ws://[::1]:1/acp", withToken, ""},
		{"ws://box.LocalHost/acp", withToken, ""},
		{"ws://agent.example.com/acp", nil, ""},
		{"ws://agent.example.com/acp", env{"GHOSTY_ACP_TOKEN": "s3cret", "GHOSTY_ACP_INSECURE": "1"}, ""},
		{"ws://agent.example.com/acp", withToken, "GHOSTY_ACP_INSECURE=1"},
		{"ws://localhost.example.com/acp", withToken, "GHOSTY_ACP_INSECURE=1"},
		{"http://agent.example.com/acp?token=s3cret", nil, "GHOSTY_ACP_INSECURE=1"},
		{"agent.example.com/acp?token=s3cret", nil, "should look like"},
		{"wss://agent.example.com:x/acp?token=s3cret", nil, "should look like"},
		{"wss://me:s3cret@agent.example.com/acp", nil, "password"},
		{secure, env{"GHOSTY_ACP_TOKEN": "s3cret\nmore"}, "line break"},
		{secure, env{"GHOSTY_ACP_SHARE": "FS, mcp"}, ""},
		{secure, env{"GHOSTY_ACP_SHARE": "files"}, "fs, terminal"},
		{secure, env{"GHOSTY_ACP_AUTH": "cookie"}, "both, header"},
		{secure, env{"GHOSTY_ACP_CA": "config_test.go"}, "PEM"},
	} {
		reporter := newReporter(io.Discard, test.variables.get)
		got := ""
		if _, err := configure(test.address, test.variables.get, reporter); err != nil {
			got = reporter.text(err)
		}
		if (got == "") != (test.want == "") || !strings.Contains(got, test.want) || strings.Contains(got, "s3cret") {
			t.Errorf("%s with %v: got %q, want %q", test.address, test.variables, got, test.want)
		}
	}
}

func TestWrongUsageReachesTheEditorToo(t *testing.T) {
	var stdout, stderr strings.Builder
	command := Command{Args: []string{"nonsense"}, Getenv: env{}.get, Stdin: strings.NewReader(hello), Stdout: &stdout, Stderr: &stderr}
	if status := command.Run(t.Context()); status != exitUsage {
		t.Errorf("status %d", status)
	}
	if !strings.Contains(stdout.String(), `"id":1,"error"`) || !strings.Contains(stderr.String(), "not valid") {
		t.Errorf("stdout %q, stderr %q", &stdout, &stderr)
	}
}
