package e2e

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

func TestAfterARedeployEveryViewComparesWithTheVersionBefore(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir := p.Owner.Folder("twice", harness.Files{"server.js": harness.NodeServer(`res.end("first words")`)})
	first := p.Owner.OK(dir, "deploy").Get("deploy_id").String()
	harness.Write(t, dir, harness.Files{"server.js": harness.NodeServer(`res.statusCode = req.url === "/" ? 200 : 500; res.end("second words")`)})
	p.Owner.OK(dir, "deploy")
	again := p.Owner.OK(dir, "redeploy").Get("deploy_id").String()

	changes := p.Owner.OK(dir, "changes")
	changes.Has(t, "since_deploy", first)
	changes.Has(t, "files.#.path", `["server.js"]`)
	p.Owner.Run(dir, "request", "/broken")
	diagnosis := p.Owner.OK(dir, "diagnose")
	diagnosis.Has(t, "changed.since_deploy", first)
	diagnosis.Has(t, "changed.files.#.path", `["server.js"]`)
	_, page, err := harness.Fetch(p.Visitor("owner@example.com"), p.Console+"/w/demo/apps/twice/deploys/"+again)
	if err != nil || !strings.Contains(page, "first words") || !strings.Contains(page, "second words") {
		t.Errorf("the deploy's page lacks the change (%v):\n%s", err, page)
	}
}
