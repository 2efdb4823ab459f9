package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

// version is an app that answers with its version's name, after ?wait milliseconds.
func version(name string) harness.Files {
	return harness.Files{"server.js": harness.NodeServer(fmt.Sprintf(
		`setTimeout(() => res.end(%q + (process.env.SUFFIX ?? '')), Number(new URL(req.url, 'http://x').searchParams.get('wait')))`, name))}
}

// onBothStores runs a test on a platform whose state is in SQLite, and on one whose state is in PostgreSQL.
func onBothStores(t *testing.T, test func(t *testing.T, p *harness.Platform), flags ...string) {
	t.Run("sqlite", func(t *testing.T) { test(t, harness.Quickstart(t, flags...)) })
	t.Run("postgres", func(t *testing.T) {
		test(t, harness.Quickstart(t, append(flags, "--database-url", storetest.PostgresURL(t))...))
	})
}

// underLoad asks for a URL without pause, some of the time slowly, while work runs. Every answer must be a 200.
func underLoad(t *testing.T, url string, work func()) {
	var load sync.WaitGroup
	var done atomic.Bool
	var answered, failed atomic.Int64
	for _, wait := range []int{2, 5, 20, 1500} {
		load.Go(func() {
			for !done.Load() && failed.Load() < 5 {
				status, body, err := harness.Fetch(client.HTTP(), url+"/?wait="+strconv.Itoa(wait))
				if answered.Add(1); err != nil || status != http.StatusOK || !strings.HasPrefix(body, "v") {
					failed.Add(1)
					t.Errorf("a request failed: %d %.100q %v", status, body, err)
				}
			}
		})
	}
	defer func() {
		done.Store(true)
		load.Wait()
		t.Logf("%d requests, %d failed", answered.Load(), failed.Load())
	}()
	work()
}

func TestNoRequestFailsDuringDeploysRollbacksAndSecretChanges(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, url := p.Owner.Deploy("busy", version("v0"))
	underLoad(t, url, func() {
		for n := 1; n <= 20; n++ {
			name := "v" + strconv.Itoa(n) + "."
			harness.Write(t, dir, version(name))
			p.Owner.OK(dir, "deploy")
			harness.Serves(t, url, name)
		}
		harness.Write(t, dir, harness.Files{"server.js": "throw new Error('broken')"})
		p.Owner.Fails(api.CodeDeployFailed, dir, "deploy")
		p.Owner.OK(dir, "rollback")
		p.Owner.PipeOK("-with-secret", dir, "secrets", "set", "SUFFIX")
		harness.Serves(t, url, "v19.-with-secret")
	})

	// By now the second version's release is collected, and a recent one is not.
	history, err := client.Call(t.Context(), p.Owner.Client(), api.ListDeploys, api.ListDeploysInput{AppRef: api.AppRef{App: "busy"}, Limit: 100})
	harness.Check(t, err)
	slices.Reverse(history.Deploys)
	kept := func(deploy api.Deploy) bool {
		layers, _ := filepath.Glob(filepath.Join(p.Data, "apps", "owners", "*", "*", "layers", "src-"+deploy.Commit[:16]+"*"))
		return len(layers) > 0
	}
	harness.Eventually(t, "old releases to be collected", func() bool { return !kept(history.Deploys[1]) && kept(history.Deploys[12]) })
	p.Owner.Fails(api.CodeNotFound, dir, "rollback", history.Deploys[1].ID)
	p.Owner.OK(dir, "rollback", history.Deploys[12].ID)
	harness.Serves(t, url, "v12.")
}

func TestRollbackGoesBackOneVersionAtATimeAndLeavesAccessAlone(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, p *harness.Platform) {
		dir, url := p.Owner.Deploy("history", version("v1"))
		p.Owner.Fails(api.CodeNotFound, dir, "rollback")
		ship := func(name string) string {
			harness.Write(t, dir, version(name))
			return p.Owner.OK(dir, "deploy").Get("deploy_id").String()
		}
		ship("v2")
		third := ship("v3")
		if again := p.Owner.OK(dir, "deploy"); !again.Get("skipped").Bool() || again.Get("deploy_id").String() != third {
			t.Errorf("the same code was deployed again: %s", again)
		}

		if back := p.Owner.OK(dir, "rollback"); !strings.Contains(back.Raw, "data was not undone") {
			t.Errorf("no word of stored data: %s", back)
		}
		harness.Serves(t, url, "v2")
		p.Owner.OK(dir, "rollback")
		harness.Serves(t, url, "v1")
		if p.Owner.OK(dir, "deploy", "--reapply").Get("skipped").Bool() {
			t.Error("code that was rolled back from was taken for live")
		}
		harness.Serves(t, url, "v3")

		harness.Write(t, dir, harness.Files{"app.config.json": `{"name": "history", "access": "invited"}`})
		ship("v4")
		p.Owner.OK(dir, "rollback", third)
		if status, _ := harness.Get(t, url); status == http.StatusOK {
			t.Error("a rollback made the app public again")
		}
		if body := p.Owner.OK(dir, "request", "/").Get("body").String(); body != "v3" {
			t.Errorf("after the rollback it answers %q", body)
		}
		p.Owner.OK(dir, "redeploy", "--reapply")
		if body := p.Owner.OK(dir, "request", "/").Get("body").String(); body != "v4" {
			t.Errorf("after the redeploy it answers %q", body)
		}
		if live := p.Owner.OK(dir, "deploys").Get(`deploys.#(status=="live")#`).Array(); len(live) != 1 {
			t.Errorf("%d deploys are live", len(live))
		}
	})
}

func TestAFailedDeployNamesItsCauseAndLeavesTheLiveVersion(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, url := p.Owner.Deploy("fragile", version("v1"))
	for want, files := range map[string]harness.Files{
		"the-real-cause":           {"server.js": "throw new Error('the-real-cause')"},
		"without serving anything": {"server.js": "console.log('done')"},
		"with status 500":          {"server.js": harness.NodeServer("res.statusCode = 500; res.end()")},
	} {
		harness.Write(t, dir, files)
		if result := p.Owner.Fails(api.CodeDeployFailed, dir, "deploy"); !strings.Contains(result.Raw, want) || result.Get("deploy_id").String() == "" {
			t.Errorf("want %q and a deploy id in %s", want, result.Raw)
		}
		harness.Serves(t, url, "v1")
	}
	if log := p.Owner.OK(dir, "logs"); strings.Contains(log.Raw, "the-real-cause") {
		t.Errorf("the live app's log has the crash of a version that never served: %s", log.Raw)
	}
}

func TestAnEditThatLeavesTheLockfileAloneInstallsNothing(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir := p.Owner.Folder("layered", harness.Files{
		"package.json": `{"dependencies": {"is-number": "7.0.0"}}`,
		"server.js":    harness.NodeServer("res.end('v1 ' + require('is-number')(5))"),
	})
	first := p.Owner.OK(dir, "deploy")
	url := first.Get("url").String()
	if harness.Serves(t, url, "v1 true"); !strings.Contains(first.Stdout, "added 1 package") {
		t.Errorf("the first deploy shows no install: %s", first)
	}

	// Enough edits to fold the source's layers, with files coming and going.
	for n := 2; n < 12; n++ {
		os.RemoveAll(filepath.Join(dir, "parts"))
		harness.Write(t, dir, harness.Files{
			fmt.Sprintf("parts/p%d", n): "",
			"server.js":                 harness.NodeServer("res.end(require('is-number')(5) + ' ' + require('fs').readdirSync('parts') + '.')"),
		})
		if edit := p.Owner.OK(dir, "deploy"); strings.Contains(edit.Stdout, "added 1 package") {
			t.Fatalf("an edit installed again: %s", edit)
		}
		harness.Serves(t, url, fmt.Sprintf("true p%d.", n))
	}
}

func TestSimultaneousDeploysEndInARightState(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, p *harness.Platform) {
		dir, url := p.Owner.Deploy("contended", version("v0"))
		var deploys sync.WaitGroup
		for n := range 10 {
			name := fmt.Sprintf("app%d", n)
			own := p.Owner.Folder(name, harness.Files{"index.html": name})
			deploys.Go(func() {
				if result := p.Owner.Run(own, "deploy"); result.Exit != 0 {
					t.Errorf("%s: %s", name, result)
				} else if _, body, _ := harness.Fetch(client.HTTP(), result.Get("url").String()); body != name {
					t.Errorf("%s answers %q", name, body)
				}
			})
		}

		// Each of these ships on top of the one before, without waiting for it.
		var last string
		for n := 1; n <= 10; n++ {
			last = "v" + strconv.Itoa(n) + "."
			harness.Write(t, dir, version(last))
			wait := p.Owner.BeginDeploy(dir)
			deploys.Go(func() { wait() })
		}
		deploys.Wait()
		harness.Serves(t, url, last)
		statuses := p.Owner.OK(dir, "deploys").Get("deploys.#.status").Raw
		if want := `["live"` + strings.Repeat(`,"superseded"`, 10) + `]`; statuses != want {
			t.Errorf("the deploys ended as %s", statuses)
		}
	})
}

func TestManyChangesUnderLoadFailNoRequestAndUseBoundedSpace(t *testing.T) {
	t.Parallel()
	changes := scaled(24, 500)
	p := harness.Quickstart(t)
	dir, url := p.Owner.Deploy("busy", version("v0"))
	ballast := strings.Repeat("x", 1<<20)
	underLoad(t, url, func() {
		for n := 1; n <= changes; n++ {
			name := "v" + strconv.Itoa(n) + "."
			harness.Write(t, dir, version(name))
			harness.Write(t, dir, harness.Files{"ballast.txt": name + ballast})
			p.Owner.OK(dir, "deploy")
			harness.Serves(t, url, name)
			if n%8 == 0 {
				p.Owner.OK(dir, "rollback")
				p.Owner.PipeOK("secret-"+name, dir, "secrets", "set", "SUFFIX")
			}
		}
	})
	// Ten releases are kept, and the up to five layers below the oldest of them, at 1 MiB each.
	harness.Eventually(t, "old releases to be collected", func() bool { return sizeOf(t, filepath.Join(p.Data, "apps")) < 17<<20 })
	t.Logf("after %d deploys of 1 MiB the data folder holds %d MiB", changes, sizeOf(t, p.Data)>>20)
}
