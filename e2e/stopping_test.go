package e2e

import (
	"io"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestStoppingEndsEventStreamsFirstAndLetsOtherAnswersFinish(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	// The page ends only once the stream has, so it is whole only if the stream was ended well before the server gave up.
	_, url := p.Owner.Deploy("ticker", harness.Files{"package.json": "{}", "server.js": harness.NodeServer(`
		if (req.url === '/events') {
			res.writeHead(200, {'Content-Type': 'text/event-stream'}).write('data: 1\n\n')
			res.on('close', () => globalThis.page.end('whole'))
		} else if (req.url === '/page') {
			globalThis.page = res
			res.write('start ')
		} else res.end()`)})
	page, err := client.HTTP().Get(url + "/page")
	harness.Check(t, err)
	defer page.Body.Close()
	events, err := client.HTTP().Get(url + "/events")
	harness.Check(t, err)
	defer events.Body.Close()

	p.Stop()
	if text, err := io.ReadAll(page.Body); err != nil || !strings.HasSuffix(string(text), "whole") {
		t.Errorf("the page ended with %q, %v", text, err)
	}
}
