package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

// mortal answers with an id of its process, and exits on /exit.
var mortal = harness.Files{"server.js": "const id = 'run ' + Math.random()\n" +
	harness.NodeServer("res.end(id, () => req.url === '/exit' && process.exit(3))")}

func statusOf(t *testing.T, c *harness.Computer, app string) api.AppStatus {
	return api.AppStatus(c.OK(c.Home, "apps").Get(`apps.#(name=="` + app + `").status`).String())
}

func TestAnIdleAppSleepsAndRequestsWaitForItToWake(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t, "--sleep-after", "1s")
	_, url := p.Owner.Deploy("sleepy", mortal)
	keptOn := p.Owner.Folder("kept-on", mortal)
	harness.Write(t, keptOn, harness.Files{"app.config.json": `{"name": "kept-on", "alwaysOn": true}`})
	p.Owner.OK(keptOn, "deploy")
	_, before := harness.Get(t, url)
	harness.Eventually(t, "the app to sleep", func() bool { return statusOf(t, p.Owner, "sleepy") == api.AppSleeping })

	var visitors sync.WaitGroup
	for range 10 {
		visitors.Go(func() {
			if status, body, err := harness.Fetch(client.HTTP(), url); status != http.StatusOK || body == before {
				t.Errorf("while waking: %d %q %v", status, body, err)
			}
		})
	}
	visitors.Wait()
	if status := statusOf(t, p.Owner, "kept-on"); status != api.AppRunning {
		t.Errorf("an app that is always on is %s", status)
	}
}

func TestAppsMakeRoomForEachOtherWithinTheMemoryBudget(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t, "--app-memory-mb", "100")
	_, first := p.Owner.Deploy("first", mortal)
	harness.Serves(t, first, "run")
	_, second := p.Owner.Deploy("second", mortal)
	harness.Serves(t, second, "run")
	if status := statusOf(t, p.Owner, "first"); status != api.AppSleeping {
		t.Errorf("the idle app is %s", status)
	}
	harness.Serves(t, first, "run")
}

func TestACrashedAppRestartsAndOneThatKeepsCrashingIsReported(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, url := p.Owner.Deploy("crashy", mortal)
	for range 2 {
		_, before := harness.Get(t, url+"/exit")
		harness.Eventually(t, "a new process to answer", func() bool {
			status, body := harness.Get(t, url)
			return status == http.StatusOK && body != before
		})
	}
	service := p.Owner.OK(dir, "state").Get(`pieces.#(name=="service")`)
	if service.Get("ready").Bool() || !strings.Contains(service.Get("detail").String(), "exit status 3") {
		t.Errorf("the state hides the crashes: %s", service)
	}
	if p.Owner.OK(dir, "deploy").Get("skipped").Bool() {
		t.Error("the deploy of an unhealthy app was skipped")
	}
}

func TestAnAppIsFoundOnWhateverPortItListens(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	_, url := p.Owner.Deploy("stubborn", harness.Files{"server.js": `
		const http = require('http')
		http.createServer((req, res) => { res.statusCode = 404; res.end('metrics') }).listen(1234)
		http.createServer((req, res) => res.end('the app')).listen(3000, 'localhost')`})
	harness.Serves(t, url, "the app")
	p.Stop()
	p.Start()
	harness.Serves(t, url, "the app")
}

func TestAfterAKillAppsAnswerAgainAndAcceptedDeploysFinish(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, p *harness.Platform) {
		dir, url := p.Owner.Deploy("survivor", version("v1"))
		p.Owner.PipeOK("-secret", dir, "secrets", "set", "SUFFIX")
		p.Kill()
		p.Start()
		harness.Serves(t, url, "v1-secret")

		harness.Write(t, dir, version("v2"))
		harness.Write(t, dir, harness.Files{"app.config.json": `{"name": "survivor", "access": "public", "build": "sleep 3"}`})
		wait := p.Owner.BeginDeploy(dir)
		p.Kill()
		p.Start()
		if ended := wait(); ended.Get("status").String() != "live" {
			t.Fatalf("the deploy ended as %s", ended)
		}
		harness.Serves(t, url, "v2-secret")
	})
}

func TestASecretThatBreaksTheAppNeverReachesIt(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	files := version("v1")
	files["server.js"] = "if (process.env.SUFFIX === '-bad') process.exit(1)\n" + files["server.js"]
	dir, url := p.Owner.Deploy("picky", files)
	p.Owner.PipeOK("-good", dir, "secrets", "set", "SUFFIX")
	if result := p.Owner.Pipe("-bad", dir, "secrets", "set", "SUFFIX"); result.Exit == 0 {
		t.Errorf("a restart that failed was reported as done: %s", result)
	}
	harness.Serves(t, url, "v1-good")
	p.Stop()
	p.Start()
	harness.Serves(t, url, "v1-good")
}
