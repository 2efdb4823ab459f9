package e2e

import (
	"cmp"
	"database/sql"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

// releasedDir has a folder for each released format, with what a version that wrote it left behind. None is ever changed.
// In files.txtar, data/ is the server's data folder, home/ the owner's home folder, and ledger/ an app's folder.
const releasedDir = "testdata/released"

var record = flag.Bool("record", false, "add what this version stores to "+releasedDir)

// What every recorded platform holds.
const (
	recordedPassword   = "a password for the fixture"
	recordedPassphrase = "a passphrase for the fixture"
	recordedConsole    = "http://localhost:7700"
	recordedAnswer     = "key-of-the-ledger; Café; the receipt"
)

// ledger shows its secret, its row and its file. It stores the last two when it is asked to.
const ledger = `import http.server, os, pathlib, sqlite3
class Ledger(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        receipt = pathlib.Path(os.environ["GHOSTY_FILES_DIR"], "receipt.txt")
        db = sqlite3.connect(os.environ["DATABASE_PATH"])
        if self.path == "/fill":
            with db:
                db.execute("INSERT INTO entries (title) VALUES ('Café')")
            receipt.write_text("the receipt\n")
        titles = [title for title, in db.execute("SELECT title FROM entries")]
        db.close()
        self.send_response(200)
        self.end_headers()
        self.wfile.write("; ".join([os.environ["API_KEY"], *titles, receipt.read_text() if titles else ""]).encode())
    def log_message(self, *_): pass
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Ledger).serve_forever()
`

func TestWhatAReleasedVersionStoredOpensWhole(t *testing.T) {
	t.Parallel()
	latest := filepath.Join(releasedDir, fmt.Sprint("format-", store.LatestFormat()))
	if *record {
		recordPlatform(t, latest)
	}
	// A format may still change while the changelog calls it unreleased.
	if _, err := os.Stat(latest); err != nil && !strings.Contains(harness.Read(t, "..", "CHANGELOG.md"), "\n## Unreleased\n") {
		t.Errorf("this version's format has no fixture: add one with go test ./e2e -run %s -record", t.Name())
	}
	fixtures, err := filepath.Glob(filepath.Join(releasedDir, "*"))
	harness.Check(t, err)
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture)+"/data folder", func(t *testing.T) {
			root, port := unpackFixture(t, fixture)
			p := harness.Server(t, "--data", filepath.Join(root, "data"), "--listen", "127.0.0.1:"+port)
			expectLatestSchema(t, filepath.Join(root, "data", "ghosty.db"))
			owner := expectRecorded(t, p, fixture, root)
			first := owner.OK(root, "deploys", "--app", "ledger").Get("deploys.@reverse.0.deploy_id").String()
			owner.OK(root, "logs", "--app", "ledger", "--deploy", first).Has(t, "lines", "Applying migrations/001.sql")
		})
		for engine, databaseURL := range map[string]string{"sqlite": "", "postgres": storetest.PostgresURL(t)} {
			t.Run(filepath.Base(fixture)+"/backup into "+engine, func(t *testing.T) {
				root, port := unpackFixture(t, fixture)
				file, err := filepath.Abs(filepath.Join(fixture, "platform.backup"))
				harness.Check(t, err)
				flags := []string{"--data", emptyPlace(t), "--database-url", databaseURL}
				withPassphrase(harness.NewComputer(t), recordedPassphrase).OK(root, append([]string{"server", "restore", file}, flags...)...)
				expectRecorded(t, harness.Server(t, append(flags, "--listen", "127.0.0.1:"+port)...), fixture, root)
			})
		}
	}
}

// unpackFixture writes a fixture's files, in which the owner is signed in to a server on the port that it returns.
func unpackFixture(t *testing.T, fixture string) (root, port string) {
	root, port = runnertest.Dir(t), harness.FreePort(t)
	text := strings.ReplaceAll(harness.Read(t, fixture, "files.txtar"), recordedConsole, "http://localhost:"+port)
	harness.Check(t, textToFolder(text, root))
	return root, port
}

// expectLatestSchema fails if a released migration was edited, so that an old store differs from a new one.
func expectLatestSchema(t *testing.T, file string) {
	fresh := store.Location{File: filepath.Join(t.TempDir(), "fresh.db")}
	db, err := fresh.Open(t.Context())
	harness.Check(t, err)
	harness.Check(t, db.Close())
	var schemas [2][]string
	for i, file := range []string{file, fresh.File} {
		byHand(t, store.Location{File: file}, func(db *sql.DB) (err error) {
			schemas[i], err = selectTexts(db, `
				SELECT concat_ws(' ', s.name, c.name, c.type, c."notnull") FROM sqlite_schema s LEFT JOIN pragma_table_info(s.name) c ORDER BY 1`)
			return err
		})
	}
	if differences := gocmp.Diff(schemas[0], schemas[1]); differences != "" {
		t.Fatalf("an upgraded store (-) differs from a new one (+):\n%s", differences)
	}
}

// expectRecorded checks all that recordPlatform stored, and that work goes on from there. It returns the owner's computer.
func expectRecorded(t *testing.T, p *harness.Platform, fixture, root string) *harness.Computer {
	owner, dir := harness.NewComputer(t), filepath.Join(root, "ledger")
	owner.Home = filepath.Join(root, "home")
	owner.Env = append(owner.Env, "HOME="+owner.Home)
	owner.OK(dir, "whoami").Has(t, "email", "owner@example.com")
	submit(t, p.Console+"/sign-in", url.Values{"email": {"owner@example.com"}, "password": {recordedPassword}})
	owner.OK(dir, "collaborators", "list").Has(t, "@this", "member@example.com")
	owner.OK(dir, "secrets", "list").Has(t, "secrets.0.name", "API_KEY")
	owner.OK(dir, "query", "SELECT title FROM entries").Has(t, "rows.0.0", "Café")
	snapshot := func(reason api.SnapshotReason) string {
		return owner.OK(dir, "snapshots", "list").Get(`snapshots.#(reason=="` + string(reason) + `").snapshot_id`).String()
	}
	// Format 1's snapshots are kept for a month from the upgrade. Of later ones, only those taken by hand outlast a month.
	if filepath.Base(fixture) == "format-1" {
		expectRows(t, owner, dir, "SELECT count(*) FROM sqlite_schema WHERE name = 'entries'", "[[0]]", "--at", snapshot(api.SnapshotBeforeMigration))
	} else {
		expectRows(t, owner, dir, "SELECT count(*) FROM entries", "[[0]]", "--at", snapshot(api.SnapshotManual))
		expectNotebook(t, owner)
	}
	address := owner.OK(dir, "apps").Get("apps.0.url").String()
	harness.Serves(t, address, recordedAnswer)

	clone := filepath.Join(t.TempDir(), "clone")
	owner.OK(root, "clone", "ledger", "--dir", clone)
	if code := harness.Read(t, clone, "ledger"); code != harness.Read(t, dir, "ledger") {
		t.Errorf("the repository has:\n%s", code)
	}

	harness.Write(t, dir, harness.Files{"migrations/002.sql": "INSERT INTO entries (title) VALUES ('Tea');"})
	owner.OK(dir, "deploy")
	owner.OK(dir, "rollback")
	harness.Serves(t, address, "Café; Tea; the receipt")
	return owner
}

// submit sends one of the console's forms as a stranger, and expects to be signed in by it.
func submit(t *testing.T, address string, form url.Values) {
	t.Helper()
	response, err := harness.NewBrowser().PostForm(address, form)
	harness.Check(t, err)
	defer response.Body.Close()
	if landed := response.Request.URL; !strings.HasPrefix(landed.Path, "/w/team") {
		t.Fatalf("the form led to %s, with %s", landed, response.Status)
	}
}

// recordPlatform uses a new platform, and keeps what it stored as a fixture.
func recordPlatform(t *testing.T, fixture string) {
	harness.Check(t, cmp.Or(os.MkdirAll(releasedDir, 0o755), os.Mkdir(fixture, 0o755)))
	p := harness.Server(t)
	submit(t, p.SetupURL, url.Values{"name": {"Owner"}, "email": {"owner@example.com"}, "password": {recordedPassword}, "workspace": {"team"}})
	db := p.Store()
	workspace, err := db.WorkspaceByName(t.Context(), "team")
	harness.Check(t, err)
	workspace.PublicPolicy = store.PublicAllowed
	harness.Check(t, db.UpdateWorkspace(t.Context(), workspace))
	owner := withPassphrase(p.Join("team", "owner@example.com", store.RoleOwner), recordedPassphrase)
	p.Join("team", "member@example.com", store.RoleMember)

	// Nothing here is detected as a language, so that the release names no toolchain of the computer that records it.
	dir := owner.Folder("ledger", harness.Files{
		"app.config.json":    `{"name": "ledger", "access": "public", "database": "sqlite", "fileStorage": true, "start": "sh start"}` + "\n",
		"start":              "echo the ledger is open\nexec /usr/bin/python3 ledger\n",
		"ledger":             ledger,
		"migrations/001.sql": "CREATE TABLE entries (id INTEGER PRIMARY KEY, title TEXT);\n",
	})
	owner.PipeOK("key-of-the-ledger", dir, "secrets", "set", "API_KEY")
	address := owner.OK(dir, "deploy").Get("url").String()
	owner.OK(dir, "snapshots", "take")
	harness.Serves(t, address+"/fill", recordedAnswer)
	owner.OK(dir, "collaborators", "add", "member@example.com")
	recordNotebook(t, p, owner)
	byHand(t, store.Location{File: filepath.Join(p.Data, "ghosty.db")}, func(db *sql.DB) error {
		_, err := db.Exec(`PRAGMA busy_timeout = 30000; UPDATE credentials SET expires_at = 1000 * unixepoch('2200-01-01')`)
		return err
	})
	p.Stop()

	file, err := filepath.Abs(filepath.Join(fixture, "platform.backup"))
	harness.Check(t, err)
	owner.OK(dir, "server", "backup", file, "--data", p.Data)
	text, err := foldersToText(map[string]string{"data": p.Data, "home/.ghosty": filepath.Join(owner.Home, ".ghosty"), "ledger": dir})
	harness.Check(t, err)
	text = fmt.Sprintf("What Ghosty %s stored. See released_test.go.\n%s", api.Version, strings.ReplaceAll(text, p.Console, recordedConsole))
	harness.Write(t, fixture, harness.Files{"files.txtar": text})
}
