package e2e

import (
	"os/exec"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/disk"
)

// backUp returns a function that puts the whole platform back as it is now.
func (c checkout) backUp() (restore func()) {
	data, backup := c.platform.Data, c.platform.Data+".backup"
	replace := func(to, from string) {
		c.platform.Stop()
		harness.Check(c.T, disk.RemoveTree(to))
		harness.Check(c.T, exec.Command("cp", "-a", from, to).Run())
		c.platform.Start()
	}
	replace(backup, data)
	return func() { replace(data, backup) }
}

func TestAFolderKeepsTheWorkThatARestoredServerHasForgotten(t *testing.T) {
	t.Parallel()
	withAndWithoutGit(t, func(t *testing.T, hasGit bool) {
		owner := shipSite(t, nil)
		member := owner.collaborator(hasGit)
		restore := owner.backUp()
		member.edit("one", "ONE")
		member.write(harness.Files{"added.txt": "after the backup"})
		member.ok("deploy")

		restore()
		member.edit("three", "THREE")
		member.ok("deploy")
		member.serves("ONE\ntwo\nTHREE")

		restore()
		owner.edit("five", "FIVE")
		owner.ok("deploy")
		member.ok("pull")
		member.has("index.html", "ONE\ntwo\nTHREE\nfour\nFIVE\n")
		member.has("added.txt", "after the backup")
		member.ok("deploy")
		member.serves("ONE\ntwo\nTHREE\nfour\nFIVE\n")
		owner.deployFails(api.CodeFolderBehind)
	})
}
