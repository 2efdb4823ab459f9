package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/chromium"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/features/identity"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// runSQL is a command that sends a statement to the app's database.
func runSQL(engine, statement string) string {
	if engine == "postgres" {
		return fmt.Sprintf(`psql "$DATABASE_URL" -c %q`, statement)
	}
	return fmt.Sprintf(`python3 -c 'import os, sqlite3, sys; sqlite3.connect(os.environ["DATABASE_PATH"], isolation_level=None).execute(sys.argv[1])' %q`, statement)
}

// beginCommand starts a command and leaves, once it has printed something.
func beginCommand(t *testing.T, c *harness.Computer, app, command string) string {
	t.Helper()
	run, err := client.Call(t.Context(), c.Client(), api.RunCommand, api.RunCommandInput{AppRef: api.AppRef{App: app}, Command: "echo begun; " + command})
	harness.Check(t, err)
	harness.Eventually(t, "the command to begin", func() bool {
		progress, err := client.Call(t.Context(), c.Client(), api.WatchCommand, api.WatchCommandInput{CommandRef: api.CommandRef{AppRef: api.AppRef{App: app}, CommandID: run.ID}})
		return err == nil && len(progress.Lines) > 0
	})
	return run.ID
}

func TestACommandHasTheAppsDataAfterARestorePointAndNoSecrets(t *testing.T) {
	t.Parallel()
	owner := harness.Quickstart(t).Owner
	onBothEngines(t, func(t *testing.T, engine string) {
		dir := owner.Folder(engine, notesApp(engine, engine, `, "fileStorage": true, "env": {"PLAIN": "plain-value"}`))
		owner.PipeOK("hush-hush-value", dir, "secrets", "set", "API_KEY", "--target", "live,preview,build")
		owner.Fails(api.CodeNotDeployed, dir, "run", "--", "true")
		owner.OK(dir, "deploy")
		owner.OK(dir, "preview", "try")

		environment := owner.OK(dir, "run", "--", "env")
		environment.Has(t, "lines", "PLAIN=plain-value")
		if strings.Contains(environment.Stdout, "API_KEY") {
			t.Errorf("a command got a secret: %s", environment)
		}
		echoed := owner.OK(dir, "run", "--", "node", "-e", "console.log(process.argv.slice(1).join('|'))", "it's", "$HOME", "a b")
		expectResult(t, echoed, "lines", `["it's|$HOME|a b"]`)
		expectResult(t, echoed, "exit_code", "0")
		failed := owner.Fails(api.CodeCommandFailed, dir, "run", "--", "echo oops >&2; exit 3")
		expectResult(t, failed, "exit_code", "3")
		expectResult(t, failed, "lines", `["oops"]`)

		owner.OK(dir, "run", "--preview", "try", "--", runSQL(engine, "UPDATE notes SET body = 'tried'"))
		expectRows(t, owner, dir, "SELECT body FROM notes", `[["tried"]]`, "--preview", "try")
		mistake := owner.Assistant(dir).OK("run_command", harness.Args{"command": runSQL(engine, "DELETE FROM notes") + ` && touch "$GHOSTY_FILES_DIR/made"`})
		expectRows(t, owner, dir, "SELECT body FROM notes", "[]")
		owner.OK(dir, "files", "list").Has(t, "files", "made")

		runaway := beginCommand(t, owner, engine, "sleep 3600")
		owner.OK(dir, "snapshots", "restore", mistake.Get("snapshot_id").String(), "--confirm", engine)
		expectRows(t, owner, dir, "SELECT body FROM notes", `[["`+engine+`"]]`)
		owner.Fails(api.CodeCommandFailed, dir, "run", "--follow", runaway).Has(t, "error", "was restored")
	})
}

func TestACommandOutlivesItsCallerAndDeploysUntilItIsStopped(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	owner := p.Owner
	dir, url := owner.Deploy("jobs", version("v1"))
	var ids []string
	for range 3 {
		ids = append(ids, beginCommand(t, owner, "jobs", "trap 'grep -c v1 server.js; exit' TERM; sleep 3600 & wait"))
	}
	owner.Fails(api.CodeBusy, dir, "run", "--", "true")
	owner.Fails(api.CodeInvalidInput, dir, "cancel")
	harness.Write(t, dir, version("v2"))
	owner.OK(dir, "deploy")
	harness.Serves(t, url, "v2")

	for range 2 {
		owner.OK(dir, "cancel", ids[0]).Has(t, "status", "cancelled")
	}
	cancelled := owner.Assistant(dir).Fails(api.CodeCommandFailed, "wait_for_command", harness.Args{"command_id": ids[0]})
	cancelled.Has(t, "error", "cancelled by owner@example.com")
	cancelled.Has(t, "lines", `"1"`)

	page := chromium.Open(t)
	page.Go(p.SignInURL)
	page.Go(p.Console + "/w/demo/apps/jobs/deploys")
	page.Follow("Commands")
	page.Look("commands")
	page.Click("Stop command")
	page.Follow("Stop command")
	expectResult(t, owner.OK(dir, "runs"), "commands.#.status", `["running","cancelled","cancelled"]`)

	p.Stop()
	p.Start()
	owner.Fails(api.CodeCommandFailed, dir, "run", "--follow", ids[1]).Has(t, "error", "server stopped")
	killed := beginCommand(t, owner, "jobs", "sleep 3600")
	p.Kill()
	_, err := p.SQL().Exec(`UPDATE commands SET lease_until = 0`)
	harness.Check(t, err)
	p.Start()
	owner.Fails(api.CodeCommandFailed, dir, "run", "--follow", killed).Has(t, "error", "server stopped")
}

func TestAnAppsTokenRunsCommandsOnPreviewsAlone(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, _ := p.Owner.Deploy("jobs", harness.Files{"index.html": "hello"})
	p.Owner.OK(dir, "preview", "try")
	live := beginCommand(t, p.Owner, "jobs", "sleep 3600")
	db := p.Store()
	app, err := db.App(t.Context(), p.Owner.OK(dir, "state").Get("app_id").String())
	harness.Check(t, err)
	agent := store.Agent{Name: "helper", OwnerID: app.OwnerID, WorkspaceID: app.WorkspaceID, AppID: app.ID}
	_, token, err := identity.New(db, hosts.Names{}).IssueAgentToken(t.Context(), &db.Queries, agent, store.AppToken)
	harness.Check(t, err)
	box := harness.NewComputer(t)
	box.Env = append(box.Env, "GHOSTY_SERVER="+p.Console, "GHOSTY_TOKEN="+token)

	for _, args := range [][]string{{"run", "--", "true"}, {"run", "--follow", live}, {"cancel", live}} {
		box.Fails(api.CodeNoAccess, dir, args...)
	}
	box.OK(dir, "run", "--preview", "try", "--", "cat", "index.html").Has(t, "lines", "hello")
	expectResult(t, box.OK(dir, "runs"), "commands.#.preview", `["try"]`)
	expectResult(t, box.OK(dir, "runs"), "commands.#", "1")
}
