package e2e

import (
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

func TestADeployFromACloneLosesNothingThatWasStaged(t *testing.T) {
	t.Parallel()
	member := shipSite(t, harness.Files{"price": "1\n", "old/page": "old\n"}).collaborator(true)

	// What was staged and then shipped is simply committed.
	member.edit("one", "ONE")
	member.write(harness.Files{"added": "new\n", "intended": "new\n"})
	member.git("add", "index.html", "added")
	member.git("add", "--intent-to-add", "intended")
	member.edit("five", "FIVE")
	member.remove("old")
	member.write(harness.Files{"old": "a file in a folder's place\n"})
	member.ok("deploy")
	member.gitSays("", "status", "--short")

	member.write(harness.Files{"price": "2\n", "draft": "only in the index\n"})
	member.edit("two", "TWO")
	member.git("add", "-A")
	member.write(harness.Files{"price": "3\n"})
	member.remove("draft")
	member.edit("TWO", "two")
	member.edit("FIVE", "5")
	member.ok("deploy").Has(t, "notes", "another version of price")
	member.serves("ONE\ntwo\nthree\nfour\n5\n")
	member.gitSays("3", "show", "HEAD:price")
	member.gitSays("2", "show", ":price")
	member.gitSays("only in the index", "show", ":draft")
	member.gitSays("ONE\nTWO\nthree\nfour\n5", "show", ":index.html")
	if member.serverHolds("only in the index") {
		t.Error("what was only staged left the computer")
	}
}

func TestAPullIntoACloneLosesNothingThatWasStaged(t *testing.T) {
	t.Parallel()
	owner := shipSite(t, harness.Files{"price": "1\n", "tax": "1\n"})
	member := owner.collaborator(true)
	owner.edit("one", "ONE")
	owner.write(harness.Files{"price": "owner's\n", "tax": "owner's\n"})
	owner.ok("deploy")

	member.edit("five", "FIVE")
	member.write(harness.Files{"price": "staged\n", "tax": "staged\n", "draft": "staged\n"})
	member.git("add", "-A")
	member.write(harness.Files{"price": "edited\n", "draft": "edited\n"})
	member.ok("pull").Has(t, "notes", "price, tax conflicts")
	member.gitSays("AM draft\nM  index.html\nUU price\nUU tax", "status", "--short")
	member.gitSays("ONE\ntwo\nthree\nfour\nFIVE", "show", ":index.html")
	member.gitSays("staged\nstaged", "show", ":draft", ":2:price")
	if said, err := member.tryGit("commit", "-m", "Undo the owner's work"); err == nil {
		t.Errorf("git committed an unsettled conflict: %s", said)
	}

	member.write(harness.Files{"price": "agreed\n", "tax": "owner's\n", "draft": "staged\n"})
	member.ok("deploy")
	member.gitSays("", "status", "--short")
}

func TestAFileAndAFolderOfOneNameDoNotPushStagedWorkOut(t *testing.T) {
	t.Parallel()
	member := shipSite(t, nil).collaborator(true)
	member.write(harness.Files{"a/draft": "first\n", "b": "second\n"})
	member.git("add", "-A")
	member.remove("a")
	member.remove("b")
	member.write(harness.Files{"a": "now a file\n", "b/page": "now a folder\n"})
	member.ok("deploy").Has(t, "notes", "a, b/page")
	member.gitSays("first\nsecond", "show", ":a/draft", ":b")
	member.git("add", "-A")
	member.gitSays("", "status", "--short")
}
