package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestOrdinaryDeploysNeitherEraseASnapshotNorFillTheDisk(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	const size = 8 << 20
	files := notesApp("notes", "sqlite", `, "migrate": "python3 migrate.py"`)
	runs := func(sql string) harness.Files {
		return harness.Files{"migrate.py": fmt.Sprintf("import os, sqlite3\nsqlite3.connect(os.environ['DATABASE_PATH']).executescript(%q)", sql)}
	}
	dir := p.Owner.Folder("notes", files)
	harness.Write(t, dir, runs(fmt.Sprintf("CREATE TABLE notes AS SELECT 'good' AS body; CREATE TABLE filler AS SELECT randomblob(%d)", size)))
	p.Owner.OK(dir, "deploy")
	harness.Write(t, dir, runs("UPDATE notes SET body = 'bad'"))
	bad := p.Owner.OK(dir, "deploy", "-m", "Tidy the notes").Get("deploy_id").String()
	harness.Write(t, dir, runs(""))
	for edit := range 11 {
		harness.Write(t, dir, harness.Files{"style.css": fmt.Sprint("/* ", edit, " */")})
		p.Owner.OK(dir, "deploy")
	}

	list := p.Owner.OK(dir, "snapshots", "list")
	if used := list.Get("bytes").Int(); used < size || used > size*5/4 {
		t.Errorf("the history of %d bytes takes %d", size, used)
	}
	good := fmt.Sprintf(`snapshots.#(deploy_id==%q)`, bad)
	list.Has(t, good+".label", "Tidy the notes")
	expectRows(t, p.Owner, dir, "SELECT body FROM notes", `[["good"]]`, "--at", list.Get(good+".snapshot_id").String())
}

func TestAnAssistantReadsPreviewsAndRestoresThePastAlsoAfterABackup(t *testing.T) {
	t.Parallel()
	onBothEngines(t, func(t *testing.T, engine string) {
		p, files := harness.Quickstart(t), notesApp("notes", engine, `, "fileStorage": true`)
		files["server.js"] = harness.NodeServer(`
			const fs = require('fs'), file = process.env.GHOSTY_FILES_DIR + '/receipt'
			if (req.url !== '/') fs.writeFileSync(file, req.url)
			res.end(fs.existsSync(file) ? fs.readFileSync(file) : 'none')`)
		dir, address := p.Owner.Deploy("notes", files)
		harness.Serves(t, address+"/yesterday", "/yesterday")
		a := p.Owner.Assistant(dir)
		taken := a.OK("take_snapshot", nil).Get("created_at").String()
		yesterday := time.Now().Format(time.RFC3339Nano)

		harness.Write(t, dir, harness.Files{"migrations/0002_mistake.sql": "DELETE FROM notes; INSERT INTO notes VALUES (2, 'today')"})
		p.Owner.OK(dir, "deploy")
		harness.Serves(t, address+"/today", "/today")

		past := a.OK("query_data", harness.Args{"sql": "SELECT body FROM notes", "at": yesterday})
		expectResult(t, past, "rows", `[["notes"]]`)
		expectResult(t, past, "at", taken)
		expectResult(t, a.OK("list_tables", harness.Args{"at": yesterday}), "migrations.#", "1")
		a.Fails(api.CodeNotFound, "query_data", harness.Args{"sql": "SELECT 1", "at": "2h"}).Has(t, "next", "The earliest is")
		a.Fails(api.CodeInvalidInput, "query_data", harness.Args{"sql": "SELECT 1", "at": "0s", "env": "dev"})
		a.Fails(api.CodeInvalidInput, "create_preview", harness.Args{"at": "last week"})

		harness.Write(t, dir, harness.Files{"migrations/0002_mistake.sql": "SELECT 1"})
		expectResult(t, a.OK("create_preview", harness.Args{"name": "past", "at": yesterday}), "at", taken)
		expectRows(t, p.Owner, dir, "SELECT body FROM notes", `[["notes"]]`, "--preview", "past")
		p.Owner.OK(dir, "request", "/", "--preview", "past").Has(t, "body", "/yesterday")
		expectRows(t, p.Owner, dir, "SELECT body FROM notes", `[["today"]]`)

		// The deleted row comes back, and today's stays.
		insert := fmt.Sprintf("INSERT INTO notes VALUES (1, '%s')", past.Get("rows.0.0"))
		a.OK("change_data", harness.Args{"sql": insert, "confirm": "notes"})
		expectRows(t, p.Owner, dir, "SELECT body FROM notes ORDER BY id", `[["notes"],["today"]]`)

		p.Owner.Env = append(p.Owner.Env, "GHOSTY_BACKUP_PASSPHRASE=a passphrase for this test")
		archive, moved := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "data")
		p.Owner.OK(dir, "server", "backup", archive, "--data", p.Data)
		p.Stop()
		p.Owner.OK(dir, "server", "restore", archive, "--data", moved)
		harness.Check(t, os.RemoveAll(p.Data))
		harness.Check(t, os.Rename(moved, p.Data))
		p.Start()

		expectRows(t, p.Owner, dir, "SELECT body FROM notes", `[["notes"]]`, "--at", yesterday)
		expectResult(t, a.OK("restore_snapshot", harness.Args{"at": yesterday, "confirm": "notes"}), "at", taken)
		expectRows(t, p.Owner, dir, "SELECT body FROM notes", `[["notes"]]`)
		harness.Serves(t, address, "/yesterday")
	})
}
