package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

func TestACloneHasTheSameFilesAndCanDeploy(t *testing.T) {
	t.Parallel()
	withAndWithoutGit(t, func(t *testing.T, hasGit bool) {
		owner := shipSite(t, harness.Files{"data/año 1.csv": "a\r\n", "run": "#!/bin/sh\r\n"})
		harness.Check(t, os.Chmod(filepath.Join(owner.dir, "run"), 0o755))
		harness.Check(t, os.Symlink("index.html", filepath.Join(owner.dir, "link")))
		owner.ok("deploy")

		member := owner.collaborator(hasGit)
		member.has("data/año 1.csv", "a\r\n")
		member.has("run", "#!/bin/sh\n")
		target, _ := os.Readlink(filepath.Join(member.dir, "link"))
		if info, err := os.Stat(filepath.Join(member.dir, "run")); err != nil || info.Mode()&0o100 == 0 || target != "index.html" {
			t.Errorf("the program is %v (%v), and the link points to %q", info, err, target)
		}
		if again := member.ok("deploy"); !again.Get("skipped").Bool() {
			t.Errorf("an untouched clone: %s", again)
		}
		member.edit("one", "ONE")
		deploy := member.ok("deploy", "-m", "Shout")
		member.serves("ONE")
		if hasGit {
			member.gitSays(deploy.Get("commit").String(), "rev-parse", "HEAD")
			member.gitSays("## main...origin/main", "status", "--short", "--branch")
			member.gitSays("Shout\nChange link and 1 more\nFirst version", "log", "--format=%s")
			member.git("fsck", "--strict")
		}
	})
}

func TestCloneNeedsAnEmptyFolderAndAnAppYouCanWorkOn(t *testing.T) {
	t.Parallel()
	owner := shipSite(t, nil)
	owner.computer.Fails(api.CodeFolderNotEmpty, t.TempDir(), "clone", "site", "--dir", owner.dir)
	owner.serves(harness.Read(t, owner.dir, "index.html"))
	member, dir := owner.platform.Join("demo", "member@example.com", store.RoleMember), t.TempDir()
	for name, code := range map[string]api.Code{"site": api.CodeNoAccess, "other": api.CodeAppNotFound} {
		if refusal := member.Fails(code, dir, "clone", name); !strings.Contains(refusal.Stdout, "no app you can work on") {
			t.Error(refusal)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestWhenGitCannotReachTheServerTheCodeStillTravels(t *testing.T) {
	t.Parallel()
	owner := shipSite(t, nil)
	member := owner.collaborator(true)
	harness.Write(t, member.computer.Home, harness.Files{".gitconfig": "[protocol \"http\"]\nallow = never\n"})
	if cloned := member.computer.OK(t.TempDir(), "clone", "site"); cloned.Get("via").String() != "download" {
		t.Error(cloned)
	}
	owner.edit("one", "ONE")
	owner.ok("deploy")
	member.ok("pull")
	member.edit("five", "FIVE")
	member.ok("deploy")

	harness.Write(t, member.computer.Home, harness.Files{".gitconfig": ""})
	member.edit("three", "THREE")
	member.ok("deploy")
	member.serves("ONE\ntwo\nTHREE\nfour\nFIVE\n")
	member.gitSays("## main...origin/main", "status", "--short", "--branch")
}

func TestPlainGitPushDeploysAndPlainGitPullKeepsTheCloneInStep(t *testing.T) {
	t.Parallel()
	owner := shipSite(t, nil)
	member := owner.collaborator(true)
	member.edit("one", "ONE")
	member.commit("Shout")
	if said := member.git("push"); !strings.Contains(said, "remote: ") {
		t.Errorf("the push said %q", said)
	}
	harness.Eventually(t, "the push to go live", func() bool {
		_, page := harness.Get(t, owner.url)
		return strings.Contains(page, "ONE")
	})
	owner.ok("pull")
	owner.edit("five", "FIVE")
	owner.ok("deploy")

	member.edit("three", "THREE")
	member.commit("Own work")
	member.git("pull", "--no-edit")
	member.write(harness.Files{"new.txt": "new"})
	member.ok("deploy")
	member.serves("ONE\ntwo\nTHREE\nfour\nFIVE\n")
	member.gitSays("## main...origin/main", "status", "--short", "--branch")
	if token := member.computer.Client().Token; strings.Contains(harness.Read(t, member.dir, ".git/config"), token) {
		t.Error("the clone holds the token")
	}

	member.git("switch", "-c", "old", "HEAD~2")
	member.deployFails(api.CodeFolderBehind)
}

func TestPrivateFilesNeverLeaveNotEvenInAClonesOwnCommits(t *testing.T) {
	t.Parallel()
	const marker = "planted-marker"
	owner := shipSite(t, harness.Files{".gitignore": "*.key\n", "a.key": marker, ".Env.local": marker, "web/node_modules/x": marker, ".env.example": "example"})
	member := owner.collaborator(true)
	for i, name := range []string{"b.key", ".env"} {
		member.git("reset", "--hard", "origin/main")
		member.write(harness.Files{name: marker})
		member.git("add", "--force", name)
		member.commit("Add a secret")
		own := member.git("rev-parse", "HEAD")
		member.git("rm", "--cached", name)
		member.edit([]string{"one", "two"}[i], "EDITED")
		member.commit("Take it out")
		if deploy := member.ok("deploy"); !strings.Contains(deploy.Get("notes").String(), name) {
			t.Errorf("no word of %s: %s", name, deploy)
		}
		member.git("merge-base", "--is-ancestor", own, "HEAD")
		member.gitSays("", "status", "--short")
		member.has(name, marker)
	}
	member.edit("three", "EDITED")
	member.ok("deploy")
	member.serves("EDITED\nEDITED\nEDITED\n")
	if owner.serverHolds(marker) || !owner.serverHolds("EDITED") {
		t.Error("the server has the wrong things")
	}
}

func TestAPreviewLeavesAClonesBranchAndMainAlone(t *testing.T) {
	t.Parallel()
	member := shipSite(t, nil).collaborator(true)
	head := member.git("rev-parse", "HEAD")
	member.edit("one", "ONE")
	member.ok("preview", "idea")
	member.git("fetch")
	member.gitSays(head+"\n"+head, "rev-parse", "HEAD", "origin/main")
	member.gitSays("M index.html", "status", "--short")
	member.serves("one")
}

func TestADeletedAppCanStillBeClonedButNotPushedTo(t *testing.T) {
	t.Parallel()
	withAndWithoutGit(t, func(t *testing.T, hasGit bool) {
		member := shipSite(t, nil).collaborator(hasGit)
		member.platform.Owner.OK(t.TempDir(), "delete", "site", "--confirm", "site")
		member.dir = member.computer.OK(t.TempDir(), "clone", "site").Get("dir").String()
		member.has("index.html", "one\ntwo\nthree\nfour\nfive\n")
		member.edit("one", "ONE")
		if hasGit {
			member.commit("Shout")
			if said, err := member.tryGit("push"); err == nil || !strings.Contains(said, "was deleted") {
				t.Errorf("the push said %q", said)
			}
		}
		member.ok("provision")
		member.ok("deploy")
		member.serves("ONE")
	})
}

func TestAPlainPushOfAPrivateFileStopsBeforeItLeavesTheComputer(t *testing.T) {
	t.Parallel()
	member := shipSite(t, nil).collaborator(true)
	member.write(harness.Files{"api/.env": "KEY=value"})
	member.git("add", "--force", "api/.env")
	member.commit("Add a secret")
	member.git("rm", "--cached", "api/.env")
	member.commit("Take it out")
	for _, refspec := range []string{"main", "HEAD:refs/heads/idea", ":/Add a secret:refs/heads/idea"} {
		said, err := member.tryGit("push", "origin", refspec)
		if err == nil || !strings.Contains(said, "hold api/.env") || strings.Contains(said, "remote:") {
			t.Errorf("a push of %s said %q", refspec, said)
		}
	}

	member.git("push", "origin", "HEAD~2:refs/heads/idea")
	member.git("push", "origin", ":idea")
	elsewhere := t.TempDir()
	member.git("init", "--bare", elsewhere)
	member.git("push", elsewhere, "main")
}

func TestACloneLeavesAPersonsOwnHookAlone(t *testing.T) {
	t.Parallel()
	owner := shipSite(t, nil)
	const own = "#!/bin/sh\n# Mine\n"
	harness.Write(t, owner.computer.Home, harness.Files{".gitconfig": "[init]\ntemplateDir = ~/template\n", "template/hooks/pre-push": own})
	owner.dir = owner.computer.OK(t.TempDir(), "clone", "site").Get("dir").String()
	owner.has(".git/hooks/pre-push", own)
}
