package e2e

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestAdoptedCronJobsAreCalledAsVercelDoes(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir := p.Owner.Folder("jobs", harness.Files{
		"vercel.json": `{"crons": [{"path": "/api/nightly", "schedule": "0 0 29 2 *"}]}`,
		"Procfile":    "web: node server.js\nworker: node worker.js\n",
		"worker.js":   "setInterval(() => {}, 1000)",
		"server.js": harness.NodeServer(`
			if (req.url !== '/' && (req.method !== 'GET' || req.headers.authorization !== 'Bearer ' + process.env.CRON_SECRET)) res.statusCode = 401
			res.end()`),
	})
	adopted := p.Owner.OK(dir, "init", "jobs", "--existing")
	adopted.Has(t, "settings.#.key", `["routines","secrets"]`)
	adopted.Has(t, "warnings", "ghosty secrets set CRON_SECRET")
	written := harness.Read(t, dir, "app.config.json")
	if again := p.Owner.OK(dir, "init", "jobs", "--existing"); again.Get("settings").Exists() || harness.Read(t, dir, "app.config.json") != written {
		t.Errorf("adopting it again changed it: %s", again)
	}

	p.Owner.PipeOK("a-long-random-text", dir, "secrets", "set", "CRON_SECRET")
	p.Owner.OK(dir, "deploy")
	p.Owner.OK(dir, "state").Has(t, `pieces.#(name=="worker:worker").detail`, "Running")
	p.Owner.OK(dir, "routines", "run", "nightly")
}

func TestAMissingDatabaseStopsAFirstDeployBeforeItsBuild(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir := p.Owner.Folder("crm", harness.Files{
		"app.config.json": `{"name": "crm"}`,
		"package.json":    `{"dependencies": {"pg": "file:pg"}}`,
		"pg/package.json": `{"name": "pg", "version": "1.0.0"}`,
		"server.js":       harness.NodeServer(`res.end(process.env.DATABASE_URL)`),
	})
	failed := p.Owner.Fails(api.CodeDeployFailed, dir, "deploy")
	failed.Has(t, "diagnosis.verdict", "database_error")
	failed.Has(t, "diagnosis.steps.0", `"database": "postgres"`)
	if strings.Contains(failed.Raw, "sqlite") || strings.Contains(failed.Raw, "Installing") {
		t.Errorf("it was offered SQLite, or was built: %s", failed)
	}

	p.Owner.PipeOK("postgres://elsewhere.invalid/crm", dir, "secrets", "set", "DATABASE_URL")
	if live := p.Owner.OK(dir, "redeploy"); strings.Contains(live.Raw, "DATABASE_MISSING") {
		t.Errorf("a database elsewhere was not accepted: %s", live)
	}
}

func TestAReplitWorkspaceServesItsSiteAndItsServerAtOneAddress(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	_, url := p.Owner.Deploy("shop", harness.Files{
		"app.config.json": `{"name": "shop", "access": "public"}`,
		".replit":         "", "package.json": "{}",
		"artifacts/api/.replit-artifact/artifact.toml": "[[services]]\npaths = ['/api']\nproduction.run.args = ['node', 'artifacts/api/server.js']",
		"artifacts/api/server.js":                      harness.NodeServer(`res.end('api at ' + process.env.REPLIT_DOMAINS + req.url)`),
		"artifacts/web/.replit-artifact/artifact.toml": "[[services]]\npaths = ['/']\nenv.BASE_PATH = '/base'\n" +
			"production = {build = 'node artifacts/web/build.js', publicDir = 'artifacts/web/dist'}",
		"artifacts/web/build.js": `const fs = require('fs'); fs.mkdirSync(__dirname + '/dist'); fs.writeFileSync(__dirname + '/dist/index.html', 'page at ' + process.env.BASE_PATH)`,
	})
	harness.Serves(t, url+"/orders/7", "page at /base")
	harness.Serves(t, url+"/api/orders", "api at "+strings.TrimPrefix(url, "http://")+"/api/orders")
	if _, body := harness.Get(t, url+"/..%2fbuild.js"); strings.Contains(body, "mkdirSync") {
		t.Errorf("the source is served: %s", body)
	}
}
