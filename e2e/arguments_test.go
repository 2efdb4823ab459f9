package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestWhatCanMeanOnlyOneThingIsUnderstood(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	c := p.Owner
	dir := c.Folder("echo", harness.Files{"package.json": "{}", "server.js": harness.NodeServer("req.pipe(res)")})
	a := c.Assistant(dir)

	if pieces := a.OK("get_app_state", nil).Get("pieces.#(ready==false)#.name").Raw; pieces != `["repository","service","url"]` {
		t.Errorf("before the first deploy, these are not ready: %s", pieces)
	}
	c.Fails(api.CodeAppNotFound, c.Home, "provision", "--app", "echo")
	id := a.OK("deploy_app", nil).Get("deploy_id").String()
	if followed := c.OK(dir, "logs", "--deploy", id, "-f"); !strings.Contains(followed.Stdout, "Moving traffic") {
		t.Errorf("following a deploy's log gave %s", followed)
	}
	c.OK(c.Home, "provision", "--app", "echo").Has(t, `pieces.#(name=="service").ready`, "true")

	a.OK("request_app", harness.Args{"path": "/", "method": "POST", "body": harness.Args{"n": 1}}).Has(t, "body", `{"n":1}`)
	c.Fails(api.CodeFolderBehind, c.Folder("echo", harness.Files{"index.html": "unrelated"}), "deploy").Has(t, "next", "If this is a new app")
	a.OK("whoami", harness.Args{"app": "echo"})
	if made := a.OK("init_app", harness.Args{"name": "notes", "dir": "~/work"}).Get("dir").String(); made != filepath.Join(c.Home, "work") {
		t.Errorf("~/work is %s", made)
	}

	stored := a.OK("set_secret", harness.Args{"name": "PIN", "value": "123", "target": []string{"build", "live"}})
	stored.Has(t, "target", "live,build")
	for _, news := range []string{"has restarted", "next build", "too short to be hidden"} {
		stored.Has(t, "note", news)
	}

	for _, spelling := range []string{"version", "--version"} {
		c.OK(c.Home, spelling).Has(t, "version", api.Version)
	}
}
