package bridge

import "testing"

func TestSignInsThatRunALocalCommandAreOffUnlessTheTerminalIsShared(t *testing.T) {
	for asked, want := range map[string]string{
		`{"clientCapabilities":{"auth":{"terminal":true},"_meta":{"terminal-auth":true,"x":true}}}`: `{"clientCapabilities":{"auth":{"terminal":false},"_meta":{"terminal-auth":false,"x":true}}}`,
		`{"capabilities":{"auth":{"terminal":{}}}}`:                                                 `{"capabilities":{"auth":{"terminal":null}}}`,
	} {
		initialize := func(params string) string { return `{"method":"initialize","params":` + params + `}` }
		for share, want := range map[string]string{"fs,mcp": want, "terminal": asked} {
			e := startBridge(t, listen(t, upgrade(mirror)), env{"GHOSTY_ACP_SHARE": share})
			e.send(initialize(asked))
			e.expect(mirrored(initialize(want)))
		}
	}

	for offered, want := range map[string]string{
		`"result":{"authMethods":[{"id":"a","type":"terminal","args":["x"]}, {"id":"key"}]}`:     `"result":{"authMethods":[{"id":"key"}]}`,
		`"result":{"authMethods":[{"id":"a","_meta":{"terminal-auth":{"command":"x"}}}]}`:        `"result":{"authMethods":[]}`,
		`"result":{"authMethods":[],"authMethods":[{"type":"agent","type":"term\u0069nal"}]}`:    `"result":{"authMethods":[],"authMethods":[]}`,
		`"error":{"code":-32000,"data":{"authMethods":[{"type":"terminal"}]}}`:                   `"error":{"code":-32000,"data":{"authMethods":[]}}`,
		`"result":{"authMethods":[ {"id":"key","description":"Run it in a terminal, there."} ]}`: `"result":{"authMethods":[ {"id":"key","description":"Run it in a terminal, there."} ]}`,
	} {
		reply := func(body string) string { return `{"id":1,` + body + `}` }
		for share, want := range map[string]string{"fs,mcp": want, "terminal": offered} {
			e := startBridge(t, listen(t, upgrade(func(p peer) {
				p.read()
				p.send(reply(offered))
				p.awaitClose()
			})), env{"GHOSTY_ACP_SHARE": share})
			e.send(hello)
			e.expect(reply(want))
		}
	}
}
