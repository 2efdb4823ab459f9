//go:build cluster

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/authority"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

// pair starts two servers on one store and one data folder. onSecond turns an app's URL into the one at the second's port.
func pair(t testing.TB, flags ...string) (first, second *harness.Platform, onSecond func(appURL string) string) {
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

func TestTwoServersGiveTheSameAccountOfAnAppAndCloseItTogether(t *testing.T) {
	t.Parallel()
	first, second, onSecond := pair(t)
	dir, url := first.Owner.Deploy("mirror", mirrorConfig("public"))
	ask := func(args ...string) harness.Result {
		return second.Owner.OK(second.Owner.Home, append(args, "--app", "mirror")...)
	}

	harness.Get(t, url+"/only-on-the-first")
	harness.Eventually(t, "the second server to know of the first's request", func() bool {
		return strings.Contains(ask("logs", "--requests").Stdout, "/only-on-the-first")
	})
	harness.Eventually(t, "the second server to know that the app runs", func() bool {
		return ask("state").Get(`pieces.#(name=="service").detail`).String() == "Running."
	})

	cut := openStreams(t, client.HTTP(), onSecond(url))
	harness.Write(t, dir, mirrorConfig("invited"))
	first.Owner.OK(dir, "deploy")
	cut()
	answerBody(t, http.StatusUnauthorized, beginRequest(t, client.HTTP(), "GET", onSecond(url), nil))
}

func TestARestoreStartsTheAppAnewThoughAnotherServerHoldsIt(t *testing.T) {
	t.Parallel()
	first, _, onSecond := pair(t)
	files := notesApp("notes", "postgres", "")
	files["server.js"] = harness.NodeServer(`res.end(require('os').hostname())`)
	dir, url := first.Owner.Deploy("notes", files)
	_, before := harness.Get(t, url)
	eventuallyServes(t, onSecond(url), before)

	snapshot := first.Owner.OK(dir, "snapshots", "take").Get("snapshot_id").String()
	first.Owner.OK(dir, "snapshots", "restore", snapshot, "--confirm", "notes")
	_, after := harness.Get(t, url)
	if after == before || !strings.HasPrefix(after, "app-") {
		t.Fatalf("%s answers, and %s had the old database open", after, before)
	}
	eventuallyServes(t, onSecond(url), after)
}

func TestARevocationOnOneServerEndsAccessOnTheOther(t *testing.T) {
	t.Parallel()
	const email = "member@example.com"
	first, second, onSecond := pair(t)
	computer := first.Join("demo", email, store.RoleMember)
	dir, url := first.Owner.Deploy("mirror", mirrorConfig("invited"))
	first.Owner.OK(dir, "viewers", "add", email)
	url = onSecond(url)
	visitor := second.Visitor(email)
	harness.Eventually(t, "the second server to let the viewer in", func() bool {
		status, _, _ := harness.Fetch(visitor, url)
		return status == http.StatusOK
	})
	expectCut := openStreams(t, visitor, url)
	first.Owner.OK(dir, "viewers", "rm", email)
	expectCut()
	answerBody(t, http.StatusUnauthorized, beginRequest(t, visitor, "GET", url, nil))

	device := &client.Client{Server: second.Console, Token: computer.Client().Token}
	_, err := client.Call(t.Context(), device, api.Whoami, api.None{})
	harness.Check(t, err)
	computer.OK(computer.Home, "logout")
	harness.Eventually(t, "the second server to refuse the token", func() bool {
		_, err := client.Call(t.Context(), device, api.Whoami, api.None{})
		return api.CodeOf(err) == api.CodeNotSignedIn
	})
}

func TestTwoServersRunARoutineAndTheBackupsOnce(t *testing.T) {
	t.Parallel()
	first, second, _ := pair(t)
	dir, _ := first.Owner.Deploy("chores", harness.Files{
		"app.config.json": `{"name": "chores", "routines": [{"name": "tick", "schedule": "* * * * *", "path": "/tick"}]}`,
		"server.js":       harness.NodeServer(`if (req.url == '/tick') console.log('tick', Math.floor(Date.now() / 60000)); res.end()`),
	})
	harness.Eventually(t, "a scheduled run", func() bool {
		return strings.Contains(second.Owner.OK(second.Owner.Home, "routines", "list", "--app", "chores").Raw, "succeeded")
	})
	first.Stop()
	second.Stop()

	public, _ := newKey(t)
	flags := []string{"--data", first.Data, "--database-url", first.Flag("--database-url"), "--backup-to", t.TempDir(), "--backup-every", "1s", "--backup-recipient", public}
	taker, waiter := harness.Server(t, flags...), harness.Server(t, flags...)
	taken := func(p *harness.Platform) int { return strings.Count(p.Log(), "took a backup") }
	harness.Eventually(t, "three backups", func() bool { return taken(taker) >= 3 })
	if taken(waiter) > 0 {
		t.Error("both servers take backups")
	}
	taker.Kill()
	harness.Eventually(t, "the other server to take over the backups", func() bool { return taken(waiter) > 0 })

	first.Start()
	var minutes []string
	for _, line := range first.Owner.OK(dir, "logs", "--grep", "tick ").Get("lines").Array() {
		if _, minute, found := strings.Cut(line.String(), "tick "); found {
			minutes = append(minutes, minute)
		}
	}
	if len(minutes) == 0 || len(slices.Compact(slices.Clone(minutes))) != len(minutes) {
		t.Errorf("the routine ran in the minutes %q", minutes)
	}
}

func TestTwoServersPresentOneCertificate(t *testing.T) {
	t.Parallel()
	ca := authority.Start(t)
	flags := append(ca.Flags, "--domain", secureDomain, "--listen-http", "127.0.0.1:0", "--database-url", storetest.PostgresURL(t))
	first := harness.Server(t, flags...)
	firstAddress := boundTo(t, first, "listen")
	second := harness.Server(t, append(flags, "--data", first.Data)...)
	// The authority's challenges reach only the second server, whichever asked.
	ca.HTTP.ForwardTo(boundTo(t, second, "listen_http"))
	ca.HTTPS.ForwardTo(boundTo(t, second, "listen"))
	onFirst, onSecond := newHosted(t, first, ca.RootFile), newHosted(t, second, ca.RootFile)
	onFirst.address = firstAddress
	onFirst.awaitCertificate(secureDomain)
	onFirst.admin.Deploy("shop", harness.Files{"index.html": "wares"})
	for _, host := range []string{secureDomain, "shop.acme." + secureDomain} {
		if !onFirst.awaitCertificate(host).Equal(onSecond.awaitCertificate(host)) {
			t.Errorf("the servers have different certificates for %s", host)
		}
	}
}
