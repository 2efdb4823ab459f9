package e2e

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestNoWayOfDeployingUndoesARollbackUnasked(t *testing.T) {
	t.Parallel()
	owner := shipSite(t, harness.Files{"style.css": "old"})
	other := owner.collaborator(true)
	other.edit("two", "mistake")
	other.ok("deploy")
	owner.ok("rollback")
	owner.write(harness.Files{"style.css": "new"})
	owner.deployFails(api.CodeFolderBehind)
	owner.ok("pull")

	owner.computer.Fails(api.CodeWouldReapply, owner.dir, "deploy").Has(t, "error", "index.html")
	assistant := owner.computer.Assistant(owner.dir)
	assistant.Fails(api.CodeWouldReapply, "redeploy_app", nil).Has(t, "next", "--reapply")
	other.git("pull")
	other.write(harness.Files{"style.css": "newer"})
	other.commit("Restyle")
	if said := other.git("push"); !strings.Contains(said, "error: NOT DEPLOYED (WOULD_REAPPLY)") || !strings.Contains(said, "index.html") {
		t.Errorf("the push said %s", said)
	}
	harness.Eventually(t, "the push's deploy", func() bool { return owner.ok("deploys").Get("deploys.0.status").String() == "failed" })
	owner.serves("two")
	owner.ok("diagnose").Has(t, "verdict", "healthy")

	assistant.OK("redeploy_app", harness.Args{"reapply": true})
	owner.serves("mistake")
	owner.ok("rollback")
	other.ok("deploy", "--reapply")
	owner.serves("mistake")
}
