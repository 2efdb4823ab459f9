package e2e

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestABuildsWarningsStayWithItsDeploy(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir := p.Owner.Folder("site", harness.Files{"app.config.json": `{"name": "site", "persist": ["data"]}`, "index.html": "hello"})
	id := p.Owner.OK(dir, "deploy").Get("deploy_id").String()
	for _, command := range [][]string{{"deploy"}, {"preview"}, {"redeploy"}} {
		p.Owner.OK(dir, command...).Has(t, "warnings.0.code", "PERSIST_UNUSED")
	}
	p.Owner.OK(t.TempDir(), "state", "--app", "site").Has(t, "warnings.0.next", `Remove "persist"`)
	_, page, err := harness.Fetch(p.Visitor("owner@example.com"), p.Console+"/w/demo/apps/site/deploys/"+id)
	if err != nil || !strings.Contains(page, "a static site has no process") {
		t.Errorf("the deploy's page, with %v:\n%s", err, page)
	}
}

func TestAnAppWithItsOwnMigrationToolIsNotSentToCreateMigration(t *testing.T) {
	t.Parallel()
	owner := harness.Quickstart(t).Owner
	dir, _ := owner.Deploy("shop", harness.Files{
		"app.config.json": `{"name": "shop", "database": "sqlite", "migrate": "true"}`, "server.js": harness.NodeServer(`res.end()`),
	})
	for _, env := range []string{"live", "dev"} {
		owner.Fails(api.CodeQueryFailed, dir, "query", "CREATE TABLE orders (id)", "--env", env).Has(t, "next", "the app's own migration tool")
	}
}
