package chat

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/chromium"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// zipOf stores files as they are. Each header may be changed first, to say what no honest one would.
func zipOf(t *testing.T, files harness.Files, forge func(*zip.FileHeader)) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range files {
		header := &zip.FileHeader{Name: name, CompressedSize64: uint64(len(content)), UncompressedSize64: uint64(len(content))}
		create := archive.CreateHeader
		if forge != nil {
			forge(header)
			create = archive.CreateRaw
		}
		file, err := create(header)
		harness.Check(t, err)
		file.Write([]byte(content))
	}
	harness.Check(t, archive.Close())
	return packed.String()
}

func TestPublishingByDropping(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	mine, theirs := p.Join("demo", builder, store.RoleMember), p.Join("demo", colleague, store.RoleMember)
	publish := func(from *harness.Computer, name, upload string, replace bool) (api.Deploy, error) {
		return client.Call(t.Context(), from.Client(), api.Publish, api.PublishInput{
			CreateAppInput: api.CreateAppInput{Name: name}, FileName: "export.zip", Replace: replace, Upload: api.Upload{Content: strings.NewReader(upload)},
		})
	}
	serves := func(app, text string) {
		t.Helper()
		harness.Eventually(t, app+" to say "+text, func() bool { return strings.Contains(mine.Run(mine.Home, "request", "/", "--app", app).Stdout, text) })
	}

	t.Run("in the console", func(t *testing.T) {
		disk := t.TempDir()
		harness.Write(t, disk, harness.Files{
			"Team Plan.html": "<title>Plan</title>first plan", "Site/index.html": "<title>Plan</title>second plan", "Site/css/é.css": "p{}",
			"Site/.env": "KEY=MARKER", "Site/node_modules/x/index.js": "MARKER",
		})
		browser := chromium.Open(t)
		browser.Go(p.ConsoleLink(builder))
		browser.Go(p.Console + "/w/demo/new")
		browser.Click("The steps for each assistant")
		browser.Sees(p.Console+"/mcp", "cannot reach this server", "codex mcp add")
		browser.Drop(filepath.Join(disk, "Team Plan.html"))
		browser.Sees("Team Plan.html")
		browser.Look("new-app-drop")
		browser.Follow("Publish")
		serves("team-plan", "first plan")

		browser.Go(p.Console + "/w/demo/new")
		browser.Fill("Publish as", "team-plan")
		browser.Drop(filepath.Join(disk, "Site"))
		browser.Sees("Site, 3 files")
		browser.Follow("Publish")
		browser.Sees("Not stored: .env")
		browser.Look("published")
		serves("team-plan", "second plan")
		mine.OK(mine.Home, "request", "/css/é.css", "--app", "team-plan").Has(t, "body", "p{}")

		browser.Go(p.Console + "/w/demo/new")
		browser.Fill("Publish as", "hello")
		browser.Drop(filepath.Join(disk, "Site"))
		browser.Sees("Site, 3 files")
		browser.Follow("Publish")
		browser.Sees("Someone else has an app named hello")
	})

	t.Run("an export is adopted and stays private", func(t *testing.T) {
		export := harness.Files{
			`tool-main\server.js`:       `const key = process.env.API_KEY; require("fs").writeFileSync("data/visits.json", "1");` + harness.NodeServer(`res.end("exported")`),
			"tool-main/app.config.json": `{"name":"other","workspace":"elsewhere","access":"public"}`, "tool-main/data/visits.json": "0",
			"tool-main/.env.local": "API_KEY=MARKER", "tool-main/node_modules/x/index.js": "MARKER", "tool-main/debug.log": "MARKER", "__MACOSX/._tool-main": "x",
		}
		deploy, err := publish(mine, "tool", zipOf(t, export, nil), false)
		harness.Check(t, err)
		serves("tool", "exported")
		if status, _ := harness.Get(t, deploy.URL); status == http.StatusOK {
			t.Error("a stranger can open it")
		}
		dir := mine.OK(t.TempDir(), "clone", "tool").Get("dir").String()
		harness.Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.Contains(harness.Read(t, dir, name), "MARKER") {
				t.Errorf("%s was stored", name)
			}
			return err
		}))
		if config := harness.Read(t, dir, "app.config.json"); !strings.Contains(config, `"persist"`) || !strings.Contains(harness.Read(t, dir, "AGENTS.md"), "Ghosty") {
			t.Errorf("it was not adopted: %s", config)
		}

		harness.Write(t, dir, harness.Files{"more.txt": "work that the export lacks", "app.config.json": `{"name":"tool","persist":["data"],"blockAssistants":true}`})
		mine.OK(dir, "deploy")
		for from, replace := range map[*harness.Computer]bool{mine: false, theirs: true} {
			if _, err := publish(from, "tool", zipOf(t, export, nil), replace); api.CodeOf(err) != api.CodeNameTaken {
				t.Errorf("dropping over other work: %v", err)
			}
		}
		_, err = publish(mine, "tool", zipOf(t, export, nil), true)
		harness.Check(t, err)
		mine.OK(dir, "pull")
		if config := harness.Read(t, dir, "app.config.json"); !strings.Contains(config, "blockAssistants") {
			t.Errorf("the export's config let assistants back in: %s", config)
		}
	})

	t.Run("a hostile archive makes nothing", func(t *testing.T) {
		page, deep := harness.Files{"index.html": "a page"}, harness.Files{}
		for i := range 400 {
			deep[fmt.Sprint(i, strings.Repeat("/d", 60))] = ""
		}
		rules := harness.Files{"index.html": "x", "keys.txt": "MARKER", ".gitignore": strings.Repeat("# a comment\n", 6000) + "keys.txt\n"}
		for why, c := range map[string]struct {
			upload string
			code   api.Code
		}{
			"not a zip":      {"plain text", api.CodeInvalidInput},
			"a way out":      {zipOf(t, harness.Files{"index.html": "x", "../../out.txt": "x"}, nil), api.CodeInvalidInput},
			"an absolute":    {zipOf(t, harness.Files{"/out.txt": "x"}, nil), api.CodeInvalidInput},
			"file in a file": {zipOf(t, harness.Files{"a": "x", "a/b": "x"}, nil), api.CodeInvalidInput},
			"only a link":    {zipOf(t, page, func(h *zip.FileHeader) { h.SetMode(fs.ModeSymlink) }), api.CodeInvalidInput},
			"a bomb":         {zipOf(t, page, func(h *zip.FileHeader) { h.UncompressedSize64 = 1 << 31 }), api.CodeTooLarge},
			"a false size":   {zipOf(t, page, func(h *zip.FileHeader) { h.UncompressedSize64 = 1 }), api.CodeInvalidInput},
			"many folders":   {zipOf(t, deep, nil), api.CodeTooLarge},
			"a long name":    {zipOf(t, harness.Files{"index.html": "x", strings.Repeat(strings.Repeat("d", 200)+"/", 6) + "x": "x"}, nil), api.CodeInvalidInput},
			"rules cut off":  {zipOf(t, rules, nil), api.CodeTooLarge},
			"a wrong config": {zipOf(t, harness.Files{"app.config.json": "{"}, nil), api.CodeConfigInvalid},
		} {
			if _, err := publish(mine, "hostile", c.upload, false); api.CodeOf(err) != c.code {
				t.Errorf("%s: want %s, got %v", why, c.code, err)
			}
		}
		mine.Fails(api.CodeAppNotFound, mine.Home, "state", "--app", "hostile")
	})
}
