//go:build cluster

package e2e

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestAJobInstallsAndBuildsOnceAndAMemoryKillIsDiagnosed(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, url := p.Owner.Deploy("built", harness.Files{
		"package.json": `{"dependencies": {"is-number": "7.0.0"}, "scripts": {"build": "echo built > page", "start": "node server.js"}}`,
		"server.js":    harness.NodeServer(`res.end(require('is-number')(5) + ' ' + require('fs').readFileSync('page'))`),
	})
	harness.Serves(t, url, "true built")

	harness.Write(t, dir, harness.Files{
		"app.config.json": `{"name": "built", "access": "public", "memoryMB": 128}`,
		"server.js":       "for (const held = [];;) held.push(Buffer.alloc(1 << 24, 1))",
	})
	failed := p.Owner.Fails(api.CodeDeployFailed, dir, "deploy")
	if failed.Get("diagnosis.verdict").String() != "out_of_memory" || strings.Contains(failed.Stdout, "Installing:") {
		t.Errorf("the second deploy ended with %s", failed)
	}
	harness.Serves(t, url, "true built")
}

func TestAPythonAppBuildsAndRunsInPods(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	_, url := p.Owner.Deploy("python", harness.Files{"requirements.txt": "", "main.py": `import os, wsgiref.simple_server
def app(request, respond):
    respond("200 OK", [])
    return [b"from Python"]
wsgiref.simple_server.make_server("", int(os.environ["PORT"]), app).serve_forever()
`})
	harness.Serves(t, url, "from Python")
}
