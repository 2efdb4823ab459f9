package e2e

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

// bundler stands in for Vite: it writes its variables into the page.
const bundler = `
const url = process.env.VITE_BACKEND_URL
require("fs").writeFileSync("page.txt", [url, process.env.CMS_TOKEN?.length].join(" "))`

func TestVariablesLeftInAnEnvFileAreNamedAndImported(t *testing.T) {
	t.Parallel()
	const key = "sk-live-3f9a1c77e2"
	p := harness.Quickstart(t)
	dir := t.TempDir()
	harness.Write(t, dir, harness.Files{
		"package.json": `{"scripts": {"build": "node build.js", "start": "node server.js"}}`,
		"build.js":     bundler,
		"server.js":    harness.NodeServer(`res.end(require("fs").readFileSync("page.txt") + " " + process.env.MAIL_KEY?.length + " " + process.env.NODE_ENV)`),
		".env":         "\ufeffVITE_BACKEND_URL=\"https://api.example.com\"\r\nMAIL_KEY=" + key + "\r\nPORT=3000\r\nNODE_ENV=development\r\nUNREAD=some\r\nSHELL_KEY=${HOME}\r\n",
	})
	const step = "ghosty secrets import .env --only MAIL_KEY,VITE_BACKEND_URL"
	for _, command := range [][]string{{"init", "shop", "--existing"}, {"plan"}, {"state"}} {
		p.Owner.OK(dir, command...).Has(t, `warnings.#(code=="VARIABLES_LEFT_BEHIND").next`, step)
	}
	harness.Write(t, dir, harness.Files{"app.config.json": `{"name": "shop"}`})
	refused := p.Owner.Fails(api.CodeDeployFailed, dir, "deploy")
	refused.Has(t, "diagnosis.verdict", "missing_secret")
	refused.Has(t, "next", step)
	p.Owner.OK(dir, "diagnose").Has(t, "verdict", "missing_secret")

	p.Owner.OK(dir, "secrets", "import", ".env", "--only", "VITE_BACKEND_URL").Has(t, `warnings.#(code=="VISIBLE_IN_BUNDLE").text`, "VITE_BACKEND_URL")
	p.Owner.OK(dir, "deploy").Has(t, `warnings.#(code=="VARIABLES_LEFT_BEHIND").text`, "reads MAIL_KEY from")

	imported := p.Owner.Assistant(dir).OK("import_secrets", harness.Args{"file": ".env"})
	if got := imported.Get(`secrets.#.[env_var,target]`).Raw; got != `[["MAIL_KEY","live"],["UNREAD","live"],["VITE_BACKEND_URL","live,build"]]` {
		t.Errorf("imported %s", got)
	}
	for _, name := range []string{"PORT", "NODE_ENV", "SHELL_KEY"} {
		imported.Has(t, `warnings.#(code=="NOT_IMPORTED").text`, name)
	}
	if strings.Contains(imported.Raw, key) || strings.Contains(p.Log(), key) {
		t.Error("a value was shown")
	}
	page := func(want string) {
		t.Helper()
		if got := p.Owner.OK(dir, "request", "/").Get("body").String(); !strings.HasSuffix(got, want) {
			t.Errorf("the page is %q, want %q", got, want)
		}
	}
	page("  18 production")
	if left := p.Owner.OK(dir, "plan").Get(`warnings.#(code=="VARIABLES_LEFT_BEHIND")`); left.Exists() {
		t.Errorf("after the import: %s", left)
	}

	// A secret that only the build reads reaches it, and each change of one makes the same code build again.
	p.Owner.PipeOK("twelve-chars", dir, "secrets", "set", "CMS_TOKEN")
	p.Owner.OK(dir, "deploy")
	page(" 12 18 production")
	if again := p.Owner.OK(dir, "deploy"); !again.Get("skipped").Bool() {
		t.Errorf("with no change: %s", again)
	}
	p.Owner.OK(dir, "secrets", "rm", "CMS_TOKEN")
	p.Owner.OK(dir, "deploy")
	page("  18 production")
}

func TestAnImportStoresAllOrNothing(t *testing.T) {
	t.Parallel()
	owner := harness.Quickstart(t).Owner
	dir := owner.Folder("shop", harness.Files{
		"index.html": "hello", "same.env": "A=fine-value\nB=B\n", "broken.env": "A=fine-value\nB=\"never-shown\n", "latin.env": "A=fine-value\nB=never-shown\xe9\n",
	})
	for _, args := range [][]string{{"same.env"}, {"broken.env"}, {"latin.env"}, {"absent.env"}, {"same.env", "--only", "A,C"}} {
		if result := owner.Fails(api.CodeInvalidInput, dir, append([]string{"secrets", "import"}, args...)...); strings.Contains(result.Stdout, "never-shown") {
			t.Errorf("a value was shown: %s", result)
		}
	}
	if stored := owner.OK(dir, "secrets", "list").Get("secrets"); len(stored.Array()) > 0 {
		t.Errorf("stored %s", stored)
	}
}

func TestAPageWithANulIsShownButUTF16IsNot(t *testing.T) {
	t.Parallel()
	owner := harness.Quickstart(t).Owner
	dir, _ := owner.Deploy("nul", harness.Files{"server.js": harness.NodeServer(`
		res.setHeader("content-type", req.url == "/binary" ? "image/png" : "text/html")
		res.end(req.url == "/wide" ? Buffer.from("<h1>hi</h1>", "utf16le") : "<h1>hi</h1><script>x = 'root\0'</script>")`)})
	for path, want := range map[string]string{"/": "<h1>hi</h1>", "/wide": "not text", "/binary": "not text"} {
		owner.OK(dir, "request", path).Has(t, "body", want)
	}
}
