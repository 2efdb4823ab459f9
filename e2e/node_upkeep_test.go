package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/toolchains/nodemirror"
)

func TestADeployGetsThePatchedNodeAndARollbackItsOwn(t *testing.T) {
	t.Parallel()
	var published atomic.Pointer[nodemirror.Mirror]
	published.Store(nodemirror.New(t, nodemirror.Release{Version: "98.0.0"}))
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, published.Load().URL+r.URL.Path, http.StatusFound)
	}))
	t.Cleanup(mirror.Close)
	p := harness.Quickstart(t, "--node-mirror", mirror.URL)
	toolchains := filepath.Join(p.Data, "toolchains")
	has := func(version string) bool {
		_, err := os.Stat(filepath.Join(toolchains, "node-v"+version))
		return err == nil
	}

	dir, url := p.Owner.Deploy("shop", harness.Files{
		".nvmrc": ">=98", "server.js": harness.NodeServer(`res.end(process.env.RELEASED_AS)`),
		"app.config.json": `{"name": "shop", "access": "public", "install": "echo installed"}`, "package.json": "{}",
	})
	harness.Serves(t, url, "98.0.0")

	published.Store(nodemirror.New(t, nodemirror.Release{Version: "99.0.0"}, nodemirror.Release{Version: "98.1.0"}))
	p.Stop()
	p.Start()
	harness.Eventually(t, "the patched Node", func() bool { return has("98.1.0") })
	harness.Serves(t, url, "98.0.0")
	harness.Write(t, dir, harness.Files{"README.md": "An edit that changes no dependency."})
	patched := p.Owner.OK(dir, "deploy").Get("deploy_id").String()
	harness.Serves(t, url, "98.1.0")

	// A year goes by, in which another Node fell out of use.
	p.Stop()
	harness.Write(t, toolchains, harness.Files{"node-v97.0.0/bin/node": "", "used-97.0.0": ""})
	entries, err := os.ReadDir(toolchains)
	harness.Check(t, err)
	for _, entry := range entries {
		harness.Check(t, os.Chtimes(filepath.Join(toolchains, entry.Name()), time.Time{}, time.Now().AddDate(-1, 0, 0)))
	}
	p.Start()
	harness.Eventually(t, "the unused Node to go", func() bool { return !has("97.0.0") })
	p.Owner.OK(dir, "rollback")
	harness.Serves(t, url, "98.0.0")

	harness.Check(t, os.RemoveAll(filepath.Join(toolchains, "node-v98.1.0")))
	p.Owner.OK(dir, "rollback", patched).Has(t, "notes", "built again")
	harness.Serves(t, url, "98.1.0")
}
