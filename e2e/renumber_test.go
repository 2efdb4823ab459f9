package e2e

import (
	"path/filepath"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

func TestTwoBuildersWhoMakeTheSameMigrationNumberBothShip(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	owner := p.Owner
	dir, _ := owner.Deploy("notes", notesApp("notes", "sqlite", ""))
	member, theirs := p.Join("demo", "member@example.com", store.RoleMember), filepath.Join(t.TempDir(), "notes")
	owner.OK(dir, "collaborators", "add", "member@example.com")
	member.OK(filepath.Dir(theirs), "clone", "notes")

	member.PipeOK("ALTER TABLE notes ADD author TEXT", theirs, "migrate", "new", "author")
	member.OK(theirs, "preview", "try")
	owner.PipeOK("ALTER TABLE notes ADD title TEXT", dir, "migrate", "new", "title")
	owner.OK(dir, "deploy")
	member.Fails(api.CodeFolderBehind, theirs, "deploy")
	member.OK(theirs, "pull").Has(t, "notes", "is now migrations/0003_author.sql")
	expectResult(t, member.OK(theirs, "pull"), "notes", "")
	expectRows(t, member, theirs, "SELECT author, title FROM notes", "[[null,null]]", "--env", "dev")
	member.OK(theirs, "preview", "try")
	member.OK(theirs, "deploy")

	// One that was shipped out of order blocks nobody, and both may renumber it.
	harness.Write(t, theirs, harness.Files{"migrations/0001_late/migration.sql": "ALTER TABLE notes ADD late TEXT", "migrations/old/1.sql": "SELEKT"})
	member.Fails(api.CodeDeployFailed, theirs, "deploy").Has(t, "next", "ghosty pull")
	member.OK(theirs, "pull").Has(t, "notes", "is now migrations/0004_late")
	owner.OK(dir, "pull")
	owner.OK(dir, "deploy").Has(t, "@this", "migrations/old/1.sql")
	expectResult(t, member.OK(theirs, "pull"), "conflicts", "[]")
	member.OK(theirs, "deploy")
	expectRows(t, owner, dir, "SELECT author, title, late FROM notes", "[[null,null,null]]")
}
