//go:build cluster

package e2e

import (
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/store/storetest"
)

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("kubectl", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", args, err, output)
	}
	return string(output)
}

// objectsOf lists the names of an app's Deployments or pods, leaving out pods that are being removed.
func objectsOf(t *testing.T, dir, kind string) []string {
	t.Helper()
	selector := "--selector=ghosty/owner=" + gjson.Get(harness.Read(t, dir, ".ghosty/link.json"), "app_id").String()
	return strings.Fields(kubectl(t, "get", kind, selector, "-o", `go-template={{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}} {{end}}{{end}}`))
}

// pair starts two servers on one store and one data folder. The second returns the same app at its own port.
func pair(t *testing.T, flags ...string) (first, second *harness.Platform, onSecond func(appURL string) string) {
	flags = append(flags, "--database-url", storetest.PostgresURL(t))
	first = harness.Quickstart(t, flags...)
	second = harness.Quickstart(t, append(flags, "--data", first.Data)...)
	port := func(p *harness.Platform) string {
		console, err := url.Parse(p.Console)
		harness.Check(t, err)
		return ":" + console.Port()
	}
	return first, second, func(appURL string) string { return strings.Replace(appURL, port(first), port(second), 1) }
}

func eventuallyServes(t *testing.T, url, text string) {
	t.Helper()
	harness.Eventually(t, url+" to say "+text, func() bool {
		_, body, _ := harness.Fetch(client.HTTP(), url)
		return body == text
	})
}

func TestThreeReplicasBehindTwoServersFailNoRequestInADeployOrAnEviction(t *testing.T) {
	t.Parallel()
	first, _, onSecond := pair(t)
	files := version("v1")
	files["app.config.json"] = `{"name": "busy", "access": "public", "replicas": 3}`
	dir, url := first.Owner.Deploy("busy", files)
	eventuallyServes(t, onSecond(url), "v1")

	var pods []string
	threePods := func() bool {
		pods = objectsOf(t, dir, "pods")
		return len(pods) == 3
	}
	underLoad(t, url, func() {
		underLoad(t, onSecond(url), func() {
			for _, name := range []string{"v2", "v3"} {
				harness.Write(t, dir, version(name))
				began := time.Now()
				first.Owner.OK(dir, "deploy")
				t.Logf("%s took %v", name, time.Since(began))
				eventuallyServes(t, onSecond(url), name)
			}
			harness.Eventually(t, "the old versions to go", threePods)
			kubectl(t, "delete", "pod", pods[0])
			harness.Eventually(t, "the evicted pod to be replaced", threePods)
		})
	})
}

func TestAJobInstallsAndBuildsOnceAndAMemoryKillIsDiagnosed(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, url := p.Owner.Deploy("built", harness.Files{
		"package.json":      `{"dependencies": {"word": "file:word"}, "scripts": {"build": "echo built > page", "start": "node server.js"}}`,
		"word/package.json": `{"name": "word", "version": "1.0.0"}`,
		"word/index.js":     `module.exports = 'installed'`,
		"server.js":         harness.NodeServer(`res.end(require('word') + ' ' + require('fs').readFileSync('page'))`),
	})
	harness.Serves(t, url, "installed built")

	harness.Write(t, dir, harness.Files{
		"app.config.json": `{"name": "built", "access": "public", "memoryMB": 128}`,
		"server.js":       "for (const held = [];;) held.push(Buffer.alloc(1 << 24, 1))",
	})
	failed := p.Owner.Fails(api.CodeDeployFailed, dir, "deploy")
	if failed.Get("diagnosis.verdict").String() != "out_of_memory" || strings.Contains(failed.Stdout, "Installing:") {
		t.Errorf("the second deploy ended with %s", failed)
	}
	harness.Serves(t, url, "installed built")
}

func TestAKilledPodIsReplaced(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, url := p.Owner.Deploy("hardy", harness.Files{"server.js": harness.NodeServer(`res.end(require('os').hostname())`)})
	_, killed := harness.Get(t, url)
	kubectl(t, "delete", "pod", killed, "--force", "--grace-period=0")
	harness.Eventually(t, "another pod to answer", func() bool {
		status, name := harness.Get(t, url)
		return status == 200 && name != killed
	})
	harness.Eventually(t, "one pod to be left", func() bool { return len(objectsOf(t, dir, "pods")) == 1 })
}

func TestAnAppSleepsOnlyOnceEveryServerFindsItIdle(t *testing.T) {
	t.Parallel()
	first, _, onSecond := pair(t, "--sleep-after", "3s")
	dir, url := first.Owner.Deploy("drowsy", harness.Files{"server.js": harness.NodeServer(`
		console.log('asked', req.url)
		setTimeout(() => res.end(require('os').hostname()), req.url == '/slow' ? 8000 : 0)`)})
	harness.Eventually(t, "the second server to know the app", func() bool {
		status, _ := harness.Get(t, onSecond(url))
		return status == 200
	})
	// The first server lets go of the app in the middle of this request.
	_, pod := harness.Get(t, url)
	harness.Serves(t, onSecond(url)+"/slow", pod)
	harness.Serves(t, onSecond(url)+"/later", pod)

	harness.Eventually(t, "the app to sleep", func() bool { return len(objectsOf(t, dir, "deployments")) == 0 })
	log := first.Owner.OK(dir, "logs").Get("lines").String()
	if strings.Count(log, "asked /slow") != 1 || strings.Count(log, "asked /later") != 1 {
		t.Errorf("each request must be in the log once: %s", log)
	}
	harness.Eventually(t, "the app to wake", func() bool {
		_, name := harness.Get(t, onSecond(url))
		return strings.HasPrefix(name, "app-") && name != pod
	})
}

func TestADeployOutlivesItsServer(t *testing.T) {
	t.Parallel()
	first, second, onSecond := pair(t)
	dir, url := first.Owner.Deploy("orphan", version("v1"))
	eventuallyServes(t, onSecond(url), "v1")

	slowStart := fmt.Sprintf("console.log('half way'); setTimeout(() => {%s}, 8000)", version("v2")["server.js"])
	harness.Write(t, dir, harness.Files{"server.js": slowStart})
	deploying := first.Owner.Command(dir, "deploy")
	harness.Check(t, deploying.Start())
	defer deploying.Wait()
	defer deploying.Process.Kill()

	ask := func(args ...string) harness.Result {
		return second.Owner.OK(second.Owner.Home, append(args, "--app", "orphan")...)
	}
	underLoad(t, onSecond(url), func() {
		harness.Eventually(t, "the new version to be starting", func() bool {
			latest := ask("deploys").Get("deploys.0.deploy_id").String()
			return strings.Contains(ask("logs", "--deploy", latest).Stdout, "half way")
		})
		first.Kill()
		eventuallyServes(t, onSecond(url), "v2")
	})
	if statuses := ask("deploys").Get("deploys.#.status").String(); statuses != `["live","superseded"]` {
		t.Errorf("the deploys are %s", statuses)
	}
	harness.Eventually(t, "what the dead server started to be cleared away", func() bool { return len(objectsOf(t, dir, "deployments")) == 1 })
}
