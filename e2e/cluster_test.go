//go:build cluster

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

func kubectl(t testing.TB, args ...string) string {
	t.Helper()
	output, err := exec.Command("kubectl", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", args, err, output)
	}
	return string(output)
}

// objectsOf lists the names of an app's Deployments or pods, leaving out pods that are being removed.
func objectsOf(t testing.TB, dir, kind string) []string {
	t.Helper()
	selector := "--selector=ghosty/owner=" + gjson.Get(harness.Read(t, dir, ".ghosty/link.json"), "app_id").String()
	return strings.Fields(kubectl(t, "get", kind, selector, "-o", `go-template={{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}} {{end}}{{end}}`))
}

func eventuallyServes(t *testing.T, url, text string) {
	t.Helper()
	harness.Eventually(t, url+" to say "+text, func() bool {
		_, body, _ := harness.Fetch(client.HTTP(), url)
		return body == text
	})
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

func TestALoneReplicaHandsOverToItsReplacementWhenEvicted(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, url := p.Owner.Deploy("lone", version("v1"))
	underLoad(t, url, func() { kubectl(t, "delete", "pod", objectsOf(t, dir, "pods")[0]) })
	if log := p.Owner.OK(dir, "logs").Get("lines").String(); strings.Contains(log, "stopped") || strings.Contains(log, "ended") {
		t.Errorf("the eviction passed for a crash: %s", log)
	}
}

func TestWhatAPodSendsAfterItsAnswerNeverReachesTheNextVisitor(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, url := p.Owner.Deploy("careless", harness.Files{"server.js": harness.NodeServer(`
		const socket = req.socket
		res.end('asked for ' + req.url)
		if (req.url == '/twice') setTimeout(() => socket.write('HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nstray', () => console.log('sent')), 100)`)})
	harness.Serves(t, url+"/twice", "asked for /twice")
	harness.Eventually(t, "the stray answer", func() bool { return strings.Contains(p.Owner.OK(dir, "logs").Raw, "sent") })
	harness.Serves(t, url+"/next", "asked for /next")
}
