package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

// toolScript applies each file of steps/ once, with a journal like Drizzle's, and exits well even after an error.
const toolScript = `import glob, hashlib, os, sqlite3, traceback
db = sqlite3.connect(os.environ['DATABASE_PATH'], isolation_level=None)
db.execute('CREATE TABLE IF NOT EXISTS __drizzle_migrations (hash TEXT)')
try:
    for name in sorted(glob.glob('steps/*.sql')):
        sql = open(name).read()
        mark = [hashlib.sha256(sql.encode()).hexdigest()]
        if not db.execute('SELECT 1 FROM __drizzle_migrations WHERE hash = ?', mark).fetchone():
            db.executescript(sql)
            db.execute('INSERT INTO __drizzle_migrations VALUES (?)', mark)
except Exception:
    traceback.print_exc()
`

func TestAMigrateCommandIsTriedOnACopyFirst(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	owner := p.Owner
	dir, _ := owner.Deploy("notes", harness.Files{
		"app.config.json": `{"name": "notes", "database": "sqlite", "migrate": "python3 tool.py"}`,
		"server.js":       harness.NodeServer(`res.end('notes')`),
		"tool.py":         toolScript,
		"steps/1.sql": `CREATE TABLE notes (id INTEGER, body TEXT, n INTEGER);
			WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) INSERT INTO notes SELECT i, 'note ' || i, i FROM n`,
	})
	step := func(sql string) { harness.Write(t, dir, harness.Files{"steps/2.sql": sql}) }

	step("UPDATE notes SET n = 0; SELEKT")
	owner.Fails(api.CodeDeployFailed, dir, "deploy").Has(t, "error", "SELEKT")
	step("ALTER TABLE notes DROP COLUMN body")
	owner.Fails(api.CodeDeployFailed, dir, "deploy").Has(t, "error", "the column notes.body")
	expectRows(t, owner, dir, "SELECT count(body), max(n) FROM notes", "[[20000,20000]]")

	step("ALTER TABLE notes RENAME COLUMN body TO text; UPDATE notes SET n = 1")
	owner.OK(dir, "deploy")
	restoreLatest(t, owner, dir)
	owner.Fails(api.CodeWouldReapply, dir, "redeploy").Has(t, "error", "steps/2.sql")
	owner.OK(dir, "delete", "notes", "--confirm", "notes")
	owner.OK(dir, "undelete", "notes")
	owner.Fails(api.CodeWouldReapply, dir, "redeploy")
	expectRows(t, owner, dir, "SELECT count(body), max(n) FROM notes", "[[20000,20000]]")

	// With nothing to migrate, the rows are not copied.
	harness.Check(t, os.Remove(filepath.Join(dir, "steps", "2.sql")))
	id := owner.OK(dir, "deploy").Get("deploy_id").String()
	if log := owner.OK(dir, "logs", "--deploy", id).Raw; strings.Count(log, "on a copy") != 1 {
		t.Errorf("want one rehearsal, got %s", log)
	}
	if left := datasetsOf(t, p); len(left) != 1 {
		t.Errorf("want only the live database, got %+v", left)
	}

	// A change that the sample cannot show can still be undone exactly.
	harness.Write(t, dir, harness.Files{"tool.py": toolScript + "db.execute('DELETE FROM notes WHERE id > 5')\n"})
	id = owner.OK(dir, "deploy").Get("deploy_id").String()
	before := regexp.MustCompile(`snap-\w+`).FindString(owner.OK(dir, "logs", "--deploy", id).Raw)
	expectRows(t, owner, dir, "SELECT count(*) FROM notes", "[[20000]]", "--at", before)
	expectRows(t, owner, dir, "SELECT count(*) FROM notes", "[[5]]")
}

func TestAMigrateCommandIsGuardedOnASQLiteFileThatPersists(t *testing.T) {
	t.Parallel()
	owner := harness.Quickstart(t).Owner
	dir, _ := owner.Deploy("notes", harness.Files{
		"app.config.json": `{"name": "notes", "persist": ["data"], "migrate": "DATABASE_PATH=data/notes.db python3 tool.py"}`,
		"server.js":       harness.NodeServer(`res.end('notes')`),
		"tool.py":         toolScript,
		"count.py":        `import sqlite3; print("rows", *sqlite3.connect("data/notes.db").execute("SELECT count(body) FROM notes").fetchone())`,
		"data/upload.db":  "SQLite format 3\x00 and then nothing like it",
		"steps/1.sql": `CREATE TABLE notes (id INTEGER, body TEXT);
			WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) INSERT INTO notes SELECT i, 'note ' || i FROM n`,
	})
	harness.Write(t, dir, harness.Files{"steps/2.sql": "ALTER TABLE notes DROP COLUMN body; ALTER TABLE notes ADD author TEXT"})
	owner.Fails(api.CodeDeployFailed, dir, "deploy").Has(t, "error", "the column notes.body in data/notes.db")
	owner.OK(dir, "deploy", "--confirm-data-loss", "notes").Has(t, "notes", "dropped the column notes.body")

	restoreLatest(t, owner, dir).Has(t, "warnings.0.text", "notes.author")
	owner.Fails(api.CodeWouldReapply, dir, "redeploy").Has(t, "error", "steps/2.sql")
	owner.OK(dir, "run", "--", "python3", "count.py").Has(t, "lines", "rows 20000")
}

func restoreLatest(t *testing.T, owner *harness.Computer, dir string) harness.Result {
	t.Helper()
	snapshot := owner.OK(dir, "snapshots", "list").Get(`snapshots.#(reason=="before_migration").snapshot_id`).String()
	return owner.OK(dir, "snapshots", "restore", snapshot, "--confirm", "notes")
}

func TestTheNextDeployDoesNotUndoARestore(t *testing.T) {
	t.Parallel()
	onBothEngines(t, func(t *testing.T, engine string) {
		owner := harness.Quickstart(t).Owner
		dir, _ := owner.Deploy("notes", notesApp("notes", engine, ""))
		first := owner.OK(dir, "deploys").Get("deploys.0.deploy_id").String()
		harness.Write(t, dir, harness.Files{"migrations/0002_oops.sql": "UPDATE notes SET body = 'oops'; ALTER TABLE notes ADD author TEXT"})
		owner.OK(dir, "deploy")

		before := owner.OK(dir, "snapshots", "list").Get(`snapshots.#(reason=="before_migration").snapshot_id`).String()
		owner.OK(dir, "preview", "past", "--data-at", before).Has(t, "notes", "no later migration")
		expectRows(t, owner, dir, "SELECT body FROM notes", `[["notes"]]`, "--preview", "past")
		owner.OK(dir, "preview", "past")
		expectRows(t, owner, dir, "SELECT body FROM notes", `[["oops"]]`, "--preview", "past")

		restored := restoreLatest(t, owner, dir)
		restored.Has(t, "warnings.0.text", "notes.author")
		restored.Has(t, "warnings.0.next", "ghosty rollback "+first)
		expectResult(t, owner.OK(dir, "state"), `pieces.#(name=="database").ready`, "false")
		expectResult(t, owner.OK(dir, "diagnose"), "verdict", "database_error")

		owner.Fails(api.CodeWouldReapply, dir, "deploy") // The same code is not skipped as healthy.
		owner.Fails(api.CodeWouldReapply, dir, "redeploy").Has(t, "error", "migrations/0002_oops.sql")
		harness.Write(t, dir, harness.Files{"style.css": "p {}"})
		owner.Fails(api.CodeWouldReapply, dir, "deploy").Has(t, "next", "--reapply")
		expectRows(t, owner, dir, "SELECT body FROM notes", `[["notes"]]`)
		owner.OK(dir, "rollback", first)
		expectResult(t, owner.OK(dir, "state"), `pieces.#(name=="database").ready`, "true")

		owner.OK(dir, "deploy", "--reapply")
		expectRows(t, owner, dir, "SELECT body FROM notes", `[["oops"]]`)
		expectResult(t, owner.OK(dir, "diagnose"), "verdict", "healthy")

		// A corrected file needs no confirmation.
		restoreLatest(t, owner, dir)
		harness.Write(t, dir, harness.Files{"migrations/0002_oops.sql": "ALTER TABLE notes ADD author TEXT"})
		owner.OK(dir, "deploy")
		expectRows(t, owner, dir, "SELECT body, author FROM notes", `[["notes",null]]`)
	})
}
