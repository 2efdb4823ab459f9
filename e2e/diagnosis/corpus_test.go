package diagnosis

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

var corpus = flag.String("corpus", "testdata/*.txtar", "the samples to deploy")

// secretValue is the value of every secret that a sample stores.
const secretValue = "sk-sample-4f9a1c7e2b"

func TestEverySampleGetsItsVerdictAndItsFixWorks(t *testing.T) {
	const atOnce = 4
	emptyMirror := httptest.NewServer(http.NotFoundHandler())
	defer emptyMirror.Close()
	p := harness.Quickstart(t, "--start-timeout", "25s", "--node-mirror", emptyMirror.URL)
	p.Owner.Deploy("ledger", harness.Files{
		"app.config.json": `{"name": "ledger", "capabilities": {"totals": {"path": "/totals", "approval": "open"}}}`,
		"server.js":       harness.NodeServer(`res.end('{"rows": [1, 2]}')`),
	})

	byApp := map[string][]sample{}
	for _, s := range readSamples(t, *corpus, "$BLOCKED", blockedListener(t)) {
		app := cmp.Or(s.get("app"), s.name)
		byApp[app] = append(byApp[app], s)
	}
	turns := make(chan struct{}, atOnce)
	var apps sync.WaitGroup
	for app, samples := range byApp {
		apps.Go(func() {
			// The few that take turns at one app are the longest job, and wait for nobody.
			if len(samples) == 1 {
				turns <- struct{}{}
				defer func() { <-turns }()
			}
			dir := filepath.Join(t.TempDir(), app)
			for _, s := range samples {
				t.Run(s.name, func(t *testing.T) { trial{t, p.Owner, s, dir}.run() })
			}
		})
	}
	apps.Wait()
}

func TestTheCorpusIsBroad(t *testing.T) {
	samples, fixes := readSamples(t, "testdata/*.txtar"), 0
	// A sample cannot break the platform, fill its disk or wait out a hang, so those verdicts have tests of their own.
	verdicts := map[string]bool{string(api.VerdictPlatformFault): true, string(api.VerdictOutOfDisk): true, string(api.VerdictNotResponding): true}
	for _, s := range samples {
		verdicts[s.get("verdict")] = true
		if len(s.fix) > 0 || s.get("fix") != "" {
			fixes++
		}
	}
	const allVerdicts = 23
	if len(samples) < 40 || fixes < 10 || len(verdicts) != allVerdicts {
		t.Errorf("%d samples, %d with a fix, %d verdicts", len(samples), fixes, len(verdicts))
	}
}

// blockedListener listens on this machine's own network address, which no sandbox may reach.
func blockedListener(t *testing.T) string {
	addresses, err := net.InterfaceAddrs()
	harness.Check(t, err)
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			listener, err := net.Listen("tcp4", net.JoinHostPort(network.IP.String(), "0"))
			harness.Check(t, err)
			t.Cleanup(func() { listener.Close() })
			return listener.Addr().String()
		}
	}
	t.Fatal("this machine has no IPv4 address but loopback")
	return ""
}

// trial takes one sample from broken to mended.
type trial struct {
	*testing.T
	owner *harness.Computer
	sample
	dir string
}

func (t trial) run() {
	t.replaceFiles()
	for _, command := range t.keys["before"] {
		t.must(command)
	}
	ship := cmp.Or(t.get("ship"), "ghosty deploy")
	var shipped harness.Result
	if ship != "nothing" {
		shipped = t.owner.Run(t.dir, strings.Fields(ship)[1:]...)
	}
	if shipped.Get("ok").Bool() {
		t.visit(shipped.Get("url").String())
	}

	ask := []string{"diagnose"}
	if preview, ok := strings.CutPrefix(ship, "ghosty preview "); ok {
		ask = append(ask, "--preview", preview)
	}
	asked := t.owner.Run(t.dir, ask...)
	// The platform learns of a crash a moment after the visitor who caused it.
	for tries := 0; shipped.Exit == 0 && asked.Get("verdict").String() != t.get("verdict") && tries < 20; tries++ {
		asked = t.owner.Run(t.dir, ask...)
	}
	t.Logf("%s", asked.Stdout)
	words := t.check(asked.Raw)
	if shipped.Exit != 0 {
		t.check(shipped.Get("diagnosis").Raw)
	}
	if t.Failed() {
		t.Fatalf("the deploy:\n%s\nthe app's log:\n%s", shipped, t.owner.Run(t.dir, "logs"))
	}
	if len(t.fix) == 0 && t.get("fix") == "" {
		return
	}

	harness.Write(t, t.dir, t.fix)
	for _, command := range t.keys["fix"] {
		if !strings.Contains(words, "`"+command+"`") {
			t.Errorf("no step says to run %s", command)
		}
		t.must(command)
	}
	mended := t.owner.Run(t.dir, strings.Fields(strings.Replace(ship, "nothing", "ghosty deploy", 1))[1:]...)
	if mended.Get("status").String() != string(api.Live) {
		t.Fatalf("the fix did not go live: %s", mended)
	}
	for _, status := range t.visit(mended.Get("url").String()) {
		if status != http.StatusOK {
			t.Errorf("after the fix a visit got %d", status)
		}
	}
	if after := t.owner.Run(t.dir, ask...); after.Get("verdict").String() != string(api.VerdictHealthy) {
		t.Errorf("after the fix: %s", after)
	}
}

// replaceFiles keeps the folder's link to its app.
func (t trial) replaceFiles() {
	entries, _ := os.ReadDir(t.dir)
	for _, entry := range entries {
		if entry.Name() != ".ghosty" {
			harness.Check(t, os.RemoveAll(filepath.Join(t.dir, entry.Name())))
		}
	}
	harness.Write(t, t.dir, harness.Files{"app.config.json": fmt.Sprintf(`{"name": %q, "access": "public"}`, filepath.Base(t.dir))})
	harness.Write(t, t.dir, t.files)
}

func (t trial) must(command string) {
	words := strings.Fields(command)
	cmd := exec.Command(words[0], words[1:]...)
	if words[0] == "ghosty" {
		cmd = t.owner.Command(t.dir, words[1:]...)
	}
	cmd.Dir, cmd.Stdin = t.dir, strings.NewReader(secretValue)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

func (t trial) visit(url string) (statuses []int) {
	for _, visit := range t.keys["visit"] {
		method, path, _ := strings.Cut(visit, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, url+path, nil)
		harness.Check(t, err)
		response, err := client.HTTP().Do(request)
		harness.Check(t, err)
		response.Body.Close()
		statuses = append(statuses, response.StatusCode)
	}
	return statuses
}

// check compares a diagnosis with what the sample expects, and returns its explanation and steps.
func (t trial) check(text string) (words string) {
	var d api.Diagnosis
	if err := json.Unmarshal([]byte(text), &d); err != nil || string(d.Verdict) != t.get("verdict") {
		t.Errorf("WRONG VERDICT: got %q, want %s", d.Verdict, t.get("verdict"))
		return ""
	}
	if strings.Contains(text, secretValue) || d.Explanation == "" || len(d.Steps) == 0 {
		t.Errorf("the diagnosis shows a secret, or lacks its words: %s", text)
	}
	var places []string
	for _, evidence := range d.Evidence {
		if lines := strings.Count(t.files[evidence.File], "\n"); evidence.File != "" && (lines == 0 || evidence.Line > lines+1) {
			t.Errorf("the evidence names a place that the app lacks: %+v", evidence)
		}
		places = append(places, evidence.File, fmt.Sprintf("%s:%d", evidence.File, evidence.Line))
	}
	for _, place := range t.keys["at"] {
		if !slices.Contains(places, place) {
			t.Errorf("no evidence is at %s", place)
		}
	}
	words = d.Explanation + "\n" + strings.Join(d.Steps, "\n")
	for _, wanted := range t.keys["says"] {
		if !strings.Contains(words, wanted) {
			t.Errorf("it does not say %q", wanted)
		}
	}
	for _, unwanted := range t.keys["never"] {
		if strings.Contains(words, unwanted) {
			t.Errorf("it says %q", unwanted)
		}
	}
	return words
}
