package acp_test

import (
	"strings"
	"testing"
)

func TestConversationsWithTheTypeScriptServers(t *testing.T) {
	t.Parallel()
	address := "://127.0.0.1:" + string(start(t, command(t, nil, "node", "peers/server.js"))) + "/acp"
	for _, scheme := range []string{"ws", "http"} {
		t.Run(scheme+" shares nothing by default", func(t *testing.T) {
			saw := converse(t, nil, `C:\Users\me\app`, bridgeProgram, scheme+address)
			saw.expectWhole(t, `C:\Users\me\app`)
			if saw.Answer != "allow cwd=/root fs=false terminal=false mcp=public file=-32601" || saw.FileReads != 0 {
				t.Errorf("the editor saw %+v", saw)
			}
		})
		t.Run(scheme+" shares all when asked", func(t *testing.T) {
			saw := converse(t, []string{"GHOSTY_ACP_SHARE=all", "GHOSTY_ACP_CWD=/workspace"}, "/home/me/app", bridgeProgram, scheme+address)
			saw.expectWhole(t, "/home/me/app")
			if saw.Answer != "allow cwd=/workspace fs=true terminal=true mcp=private,public file=local notes" {
				t.Errorf("the editor saw %+v", saw)
			}
		})
	}
}

func TestConversationsWithTheGoExampleAgentBehindServe(t *testing.T) {
	t.Parallel()
	url := serve(t, nil, "--", exampleAgent).URL
	for name, agent := range map[string][]string{"through the bridge": {bridgeProgram, url}, "from the SDK's WebSocket client": {url}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			saw := converse(t, nil, "/home/me/app", agent...)
			saw.expectWhole(t, "/home/me/app")
			if !strings.Contains(saw.Answer, "successfully updated") {
				t.Errorf("the answer was %q", saw.Answer)
			}
		})
	}
}

func TestTheEditorIsToldWhyItCouldNotConnect(t *testing.T) {
	t.Parallel()
	url := serve(t, nil, "--", "sh", "-c", "read request; exit 7").URL
	for _, test := range []struct {
		url, variable, want string
		status              int
	}{
		{url, "GHOSTY_ACP_TOKEN=stale", "did not accept the credential", 1},
		{url + "x", "LANG=es_ES.UTF-8", "Revisa la ruta", 1},
		{"http" + strings.TrimPrefix(url, "ws"), "LANG=C", "starts with ws://", 1},
		{url, "LANG=C", "connection closed (1011 the agent exited with status 7)", 1},
		{url, "GHOSTY_ACP_SHARE=everything", "GHOSTY_ACP_SHARE has a value that is not known", 2},
	} {
		saw := converse(t, []string{test.variable}, "/p", bridgeProgram, test.url)
		if !strings.Contains(saw.Error, test.want) || saw.ExitStatus != test.status {
			t.Errorf("%+v: the editor saw %+v", test, saw)
		}
	}
}
