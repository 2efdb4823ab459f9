package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

// notebook is the app that holds what format 1 had no place for. It shows a file beside its code, to which /add/WORD adds.
const notebook = `import http.server, os
class Notebook(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with open("pages/first", "a+") as page:
            if self.path.startswith("/add/"):
                page.write(" " + self.path[5:])
            page.seek(0)
            text = page.read()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"[{text}]".encode())
    def do_POST(self):
        self.send_response(202)
        self.end_headers()
    def log_message(self, *_): pass
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Notebook).serve_forever()
`

const recordedDraft = "not shipped yet\n"

var notebookRef = api.AppRef{App: "notebook"}

// recordNotebook stores a persisted folder with its history, a former name, an integration and a draft.
func recordNotebook(t *testing.T, p *harness.Platform, owner *harness.Computer) {
	dir, address := owner.Deploy("notes", harness.Files{
		"app.config.json": `{"name": "notes", "access": "public", "persist": ["pages"], "start": "sh start"}` + "\n",
		"start":           "exec /usr/bin/python3 notebook\n", "notebook": notebook, "pages/first": "shipped",
	})
	harness.Serves(t, address+"/add/early", "[shipped early]")
	owner.OK(dir, "snapshots", "take")
	harness.Serves(t, address+"/add/late", "[shipped early late]")

	harness.Submit(t, p.Visitor("owner@example.com"), p.Console+"/w/team/integrations/new/header", url.Values{
		"do": {"save"}, "preset": {"header"}, "name": {"vendor"}, "header": {"X-Key"}, "address": {"https://vendor.example"},
		"credential": {"key-of-the-vendor"}, "open": {"yes"},
	})
	owner.OK(dir, "integrations", "use", "vendor").Has(t, "status", "approved")
	owner.OK(dir, "rename", "notes", "notebook")
	_, err := client.Call(t.Context(), owner.Client(), api.WriteDraft, api.WriteDraftInput{
		AppRef: notebookRef, Files: []api.FileEdit{{Path: "ideas.txt", Content: new(recordedDraft)}},
	})
	harness.Check(t, err)
}

func expectNotebook(t *testing.T, owner *harness.Computer) {
	run := func(args ...string) harness.Result { return owner.OK(owner.Home, append(args, "--app", "notebook")...) }
	address := owner.OK(owner.Home, "apps").Get(`apps.#(name=="notebook").url`).String()
	harness.Serves(t, address, "[shipped early late]")
	if status, _ := harness.Submit(t, client.HTTP(), strings.Replace(address, "notebook", "notes", 1), nil); status != http.StatusAccepted {
		t.Errorf("a webhook to the former address got %d", status)
	}
	run("integrations", "list").Has(t, `integrations.#(name=="vendor").address`, "https://vendor.example")
	run("connections").Has(t, `connections.#(integration=="vendor").status`, "approved")
	draft, err := client.Call(t.Context(), owner.Client(), api.ReadDraftFile, api.ReadDraftFileInput{AppRef: notebookRef, Path: "ideas.txt"})
	if draft.Content != recordedDraft {
		t.Errorf("the draft has %q (%v)", draft.Content, err)
	}

	taken := run("snapshots", "list").Get(`snapshots.#(reason=="manual").snapshot_id`).String()
	run("snapshots", "restore", taken, "--confirm", "notebook")
	harness.Serves(t, address+"/add/again", "[shipped early again]")
}
