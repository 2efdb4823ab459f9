package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/chromium"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

func TestAnUndeletedAppHasItsDataAndIsPrivateUntilDeployed(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	owner := p.Owner
	onBothEngines(t, func(t *testing.T, engine string) {
		dir, url := owner.Deploy(engine, notesApp(engine, engine, `, "fileStorage": true, "publicPaths": ["/hook"]`))
		owner.PipeOK("hush-hush-value", dir, "secrets", "set", "API_KEY")
		owner.Fails(api.CodeInvalidInput, dir, "undelete", engine)
		// The second time, the first deletion's snapshot is there too.
		for round, rows := range []string{"[[2]]", "[[3]]"} {
			owner.OK(dir, "run", "--", runSQL(engine, "INSERT INTO notes VALUES (2, 'late')")+` && echo kept >> "$GHOSTY_FILES_DIR/receipt"`)
			owner.OK(dir, "delete", engine, "--confirm", engine).Has(t, "note", "ghosty undelete")
			if round == 0 {
				p.Stop()
				p.Start()
				expectResult(t, owner.OK(dir, "undelete", engine), "url", url)
			} else {
				owner.Assistant(owner.Home).OK("undelete_app", harness.Args{"app": engine})
			}

			expectRows(t, owner, dir, "SELECT count(*) FROM notes", rows)
			expectResult(t, owner.OK(dir, "run", "--", `wc -l < "$GHOSTY_FILES_DIR/receipt"`), "lines.0", fmt.Sprint(round+1))
			expectResult(t, owner.OK(dir, "secrets", "list"), "secrets.#", "0")
			owner.OK(dir, "request", "/").Has(t, "body", "database: ")
			for _, path := range []string{"/", "/hook"} {
				if status, _ := harness.Get(t, url+path); status == http.StatusOK {
					t.Errorf("a stranger can open %s", path)
				}
			}
			owner.OK(dir, "deploy")
			harness.Serves(t, url, "database: ")
			expectRows(t, owner, dir, "SELECT count(*) FROM notes", rows)
		}
	})
}

func TestADeletedAppStaysReachableAfterItsNameIsReused(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	owner, home := p.Owner, p.Owner.Home
	old := owner.Folder("notes", notesApp("notes", "sqlite", `, "secrets": ["API_KEY"]`))
	owner.PipeOK("hush-hush-value", old, "secrets", "set", "API_KEY")
	owner.OK(old, "deploy")
	owner.OK(home, "delete", "notes", "--confirm", "notes")
	member := p.Join("demo", "member@example.com", store.RoleMember)
	_, successor := member.Deploy("notes", harness.Files{"index.html": "the new one"})

	id := owner.OK(home, "deleted").Get("apps.0.app_id").String()
	clone := filepath.Join(t.TempDir(), "clone")
	owner.OK(home, "clone", id, "--dir", clone)
	if harness.Read(t, clone, "server.js") != harness.Read(t, old, "server.js") {
		t.Error("the clone has other code")
	}
	owner.OK(home, "snapshots", "list", "--app", id).Has(t, "snapshots.#.reason", "before_delete")
	expectResult(t, member.OK(member.Home, "deleted"), "apps.#", "0")
	member.Fails(api.CodeNoAccess, member.Home, "clone", id)
	member.Fails(api.CodeNoAccess, member.Home, "undelete", id, "--as", "stolen")

	owner.Fails(api.CodeNameTaken, home, "undelete", "notes").Has(t, "next", "--as")
	owner.Fails(api.CodeInvalidInput, home, "undelete", "notes", "--as", "Not a name")
	owner.OK(home, "undelete", "notes", "--as", "old-notes").Has(t, "notes", "API_KEY")
	expectRows(t, owner, home, "SELECT body FROM notes", `[["notes"]]`, "--app", "old-notes")
	harness.Serves(t, successor, "the new one")

	renamed := filepath.Join(t.TempDir(), "old-notes")
	owner.OK(home, "clone", "old-notes", "--dir", renamed)
	harness.Write(t, renamed, harness.Files{"app.config.json": strings.Replace(harness.Read(t, renamed, "app.config.json"), `"notes"`, `"old-notes"`, 1)})
	owner.PipeOK("another-value", renamed, "secrets", "set", "API_KEY")
	harness.Serves(t, owner.OK(renamed, "deploy").Get("url").String(), "database: ")
}

func TestTheConsoleUndeletesWithinSevenDays(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	for _, name := range []string{"ancient", "recent"} {
		dir, _ := p.Owner.Deploy(name, harness.Files{"index.html": "still here"})
		p.Owner.OK(dir, "delete", name, "--confirm", name)
	}
	_, err := p.SQL().Exec(`UPDATE apps SET deleted_at = $1 WHERE name = 'ancient'`, store.Now().Add(-store.KeepDeleted-time.Minute))
	harness.Check(t, err)
	p.Owner.Fails(api.CodeNotFound, p.Owner.Home, "undelete", "ancient").Has(t, "next", "ghosty clone")

	page := chromium.Open(t)
	page.Go(p.SignInURL)
	page.Follow("Deleted apps")
	page.Look("deleted-apps")
	page.Click("Bring back")
	page.Look("undelete")
	page.Follow("Bring back")
	page.Sees("recent is back")
	harness.Eventually(t, "the app to start", func() bool {
		return p.Owner.Run(p.Owner.Home, "request", "/", "--app", "recent").Get("body").String() == "still here"
	})
}
