// Package orms tests the guard against lost data with the real migration tools that apps bring.
package orms

import (
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// leads is an app with 50,000 rows in its table of that name, which is too many for the first, quick rehearsal.
type leads struct {
	*harness.Computer
	t   *testing.T
	dir string
}

// deployLeads takes an app whose table has the columns id and mobile.
func deployLeads(t *testing.T, files harness.Files) leads {
	l := leads{Computer: harness.Quickstart(t).Owner, t: t}
	files["server.js"] = harness.NodeServer(`res.end('leads')`)
	l.dir, _ = l.Deploy("leads", files)
	l.OK(l.dir, "query", "--confirm", "leads", "--write", `INSERT INTO leads (id, mobile)
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000) SELECT i, 'the number of lead ' || i FROM n`)
	return l
}

func (l leads) write(files harness.Files) { harness.Write(l.t, l.dir, files) }

func (l leads) keepsEvery(column string) {
	l.t.Helper()
	l.OK(l.dir, "query", "SELECT count("+column+") FROM leads").Is(l.t, "rows", "[[50000]]")
}

// dropsOnlyWhenTold takes code that drops a column.
func (l leads) dropsOnlyWhenTold(column string) {
	l.t.Helper()
	refused := l.Fails(api.CodeDeployFailed, l.dir, "deploy")
	refused.Has(l.t, "error", "the column leads."+column)
	refused.Has(l.t, "next", "--confirm-data-loss leads")
	l.keepsEvery(column)
	l.OK(l.dir, "deploy", "--confirm-data-loss", "leads").Has(l.t, "notes", "dropped the column leads."+column)
	l.OK(l.dir, "query", "SELECT * FROM leads WHERE id = 1").Is(l.t, "rows", "[[1]]")
}

// staysRestored undoes the latest migration, which the next deploy must not apply again.
func (l leads) staysRestored(column, migration string) {
	l.t.Helper()
	snapshot := l.OK(l.dir, "snapshots", "list").Get(`snapshots.#(reason=="before_migration").snapshot_id`).String()
	l.OK(l.dir, "snapshots", "restore", snapshot, "--confirm", "leads")
	l.Fails(api.CodeWouldReapply, l.dir, "redeploy").Has(l.t, "error", migration)
	l.keepsEvery(column)
}
