package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/terminal"
)

func TestDeletingIsGuarded(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	owner := p.Owner
	dir, url := owner.Deploy("survey", harness.Files{"index.html": "the old survey"})
	owner.PipeOK("a value", dir, "secrets", "set", "KEY")
	a := owner.Assistant(dir)

	for _, confirm := range []string{"", "Survey", "survey ", "hello", "yes"} {
		owner.Fails(api.CodeConfirmationMismatch, dir, "delete", "survey", "--confirm", confirm)
		a.Fails(api.CodeConfirmationMismatch, "delete_app", harness.Args{"app": "survey", "confirm": confirm})
	}
	a.Fails(api.CodeConfirmationMismatch, "delete_app", harness.Args{"app": "survey"})
	a.Fails(api.CodeInvalidInput, "delete_app", harness.Args{"confirm": "survey"})
	a.Fails(api.CodeInvalidInput, "delete_app", harness.Args{"app": " ", "confirm": "survey"})
	if _, err := client.Call(t.Context(), owner.Client(), api.DeleteApp, api.DeleteAppInput{AppRef: api.AppRef{App: "survey"}}); api.CodeOf(err) != api.CodeConfirmationMismatch {
		t.Fatalf("the API itself answered %v", err)
	}
	harness.Serves(t, url, "the old survey")

	a.OK("delete_app", harness.Args{"app": "survey", "confirm": "survey"})
	if status, _ := harness.Get(t, url); status == http.StatusOK {
		t.Error("a deleted app still serves")
	}
	kept := owner.OK(t.TempDir(), "clone", "survey").Get("dir").String()
	if page := harness.Read(t, kept, "index.html"); page != "the old survey" {
		t.Errorf("the kept code has %q", page)
	}

	successor, _ := owner.Deploy("survey", harness.Files{"index.html": "a new survey"})
	owner.OK(successor, "secrets", "list").Has(t, "secrets.#", "0")
	owner.OK(successor, "deploys").Has(t, "deploys.#", "1")
	for _, command := range [][]string{{"deploy"}, {"provision"}, {"redeploy"}, {"secrets", "set", "KEY"}, {"delete", "survey", "--confirm", "survey"}} {
		owner.Fails(api.CodeAppNotFound, dir, command...)
	}
	harness.Serves(t, url, "a new survey")

	owner.OK(successor, "delete", "survey", "--confirm", "survey")
	for _, folder := range []string{dir, kept} { // Once the name is free, an old folder makes a new app.
		owner.OK(folder, "deploy")
		harness.Serves(t, url, "the old survey")
		owner.OK(folder, "delete", "survey", "--confirm", "survey")
	}
}

// leakyServer prints and serves its secrets in every form. /lengths tells how long they are.
const leakyServer = `
const values = [process.env.KEY, process.env.PEM].filter(Boolean)
const forms = values.flatMap(v => [v, Buffer.from(v).toString("base64"), encodeURIComponent(v), JSON.stringify({v})]).join("\n")
console.log(forms)
if (process.env.KEY?.endsWith("fatal")) throw new Error("cannot use " + process.env.KEY)
process.stdout.write(values[0].slice(0, 9), () => setTimeout(() => console.log(values[0].slice(9) + " printed all"), 50))
require("http").createServer((req, res) => res.end(req.url === "/lengths" ? values.map(v => v.length).join() : forms)).listen(process.env.PORT)
`

func TestSecretValuesOnlyGoIn(t *testing.T) {
	t.Parallel()
	const (
		marker = "MARKER7f3a9c"
		key    = `a "quoted"/` + marker + `&key`
		pem    = "-----BEGIN KEY-----\n" + marker + "PEMBODYLINE\n-----END KEY-----\n"
	)
	p := harness.Quickstart(t)
	owner := p.Owner
	dir := owner.Folder("leaky", harness.Files{"server.js": leakyServer})
	a := owner.Assistant(dir)
	search := func(where, text string) {
		t.Helper()
		for _, form := range []string{marker, key[9:], base64.StdEncoding.EncodeToString([]byte(key)), base64.StdEncoding.EncodeToString([]byte(pem))} {
			if at := strings.Index(text, form); at >= 0 {
				t.Errorf("a secret is in %s: %.200q", where, text[max(0, at-80):])
			}
		}
	}
	seen := func(result harness.Result) harness.Result {
		t.Helper()
		search("a result", result.String())
		return result
	}

	seen(owner.PipeOK(key+"\n", dir, "secrets", "set", "KEY")) // Before the first deploy.
	seen(owner.PipeOK(pem, dir, "secrets", "set", "signing-key", "--env", "PEM"))
	seen(a.OK("deploy_app", nil))
	lengths := fmt.Sprintf("%d,%d", len(key), len(pem))
	a.OK("request_app", harness.Args{"path": "/lengths"}).Has(t, "body", lengths)
	harness.Eventually(t, "the split write", func() bool { return strings.Contains(seen(owner.OK(dir, "logs")).Raw, "printed all") })

	seen(a.Fails(api.CodeDeployFailed, "set_secret", harness.Args{"name": "KEY", "value": key + "fatal"})).Has(t, "error", "was stored")
	a.OK("request_app", harness.Args{"path": "/lengths"}).Has(t, "body", lengths) // The old process stays.
	seen(a.OK("set_secret", harness.Args{"name": "KEY", "value": key})).Has(t, "status", "live")
	seen(a.OK("set_secret", harness.Args{"name": "KEY", "target": "live,preview"})).Has(t, "target", "preview")
	a.OK("set_secret", harness.Args{"name": "TYPED"}).Has(t, "url", p.Console)

	for _, args := range []harness.Args{
		{"name": "KEY", "value": []string{key}},
		{"name": "KEY", "value": strings.Repeat(key, api.MaxSecret/8)},
		{"value": key},
		{"name": "KEY=" + key},
		{"name": "KEY", "value": key, "env_var": "KEY=" + key},
		{"name": "KEY", "value": key + "\x00"},
		{"name": "KEY", "value": key, "target": "nowhere"},
		{"name": "KEY", "value": key, "app": "missing"},
	} {
		seen(a.Call("set_secret", args)).Has(t, "ok", "false")
	}
	for _, args := range [][]string{{"KEY", key}, {"KEY=" + key}, {"KEY", pem}, {"KEY", "--value=" + key}, {"KEY", "-" + key}} {
		seen(owner.Fails(terminal.CodeUsage, dir, append([]string{"secrets", "set"}, args...)...))
	}
	for _, body := range []string{
		`{"app":"leaky","name":"KEY","value":["` + marker + `"]}`,
		`{"app":"leaky","name":"KEY","value":"` + strings.Repeat(marker, api.MaxSecret/8) + `"}`,
		`{"app":"leaky","value":"` + marker + `"}`,
		`{"app":"leaky","name":"KEY","value":` + marker + `}`,
		`{"app":"leaky","name":"KEY","` + marker + `":1}`,
	} {
		request, _ := http.NewRequest(http.MethodPost, p.Console+api.Prefix+api.SetSecret.Name, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+owner.Client().Token)
		response, err := client.HTTP().Do(request)
		harness.Check(t, err)
		answer, _ := httputil.DumpResponse(response, true)
		if search("an API error", string(answer)); response.StatusCode < 400 {
			t.Errorf("the API took %.60s", body)
		}
	}

	seen(a.OK("request_app", harness.Args{"path": "/"}))
	seen(owner.OK(dir, "request", "/"))
	for _, tool := range []string{"list_secrets", "get_app_logs", "get_app_state", "list_deploys", "list_requests", "list_apps"} {
		seen(a.OK(tool, nil))
	}
	for _, id := range owner.OK(dir, "deploys").Get("deploys.#.deploy_id").Array() {
		seen(owner.OK(dir, "logs", "--deploy", id.String()))
	}
	seen(a.OK("remove_secret", harness.Args{"name": "signing-key"}))
	search("progress", strings.Join(a.Progress(), "\n"))
	search("the server's log", p.Log())

	stored := p.Stored()
	if search("the store", stored); !strings.Contains(stored, api.RemoveSecret.Name) {
		t.Error("the search never met the audit log")
	}
	for _, top := range []string{p.Data, owner.Home, dir} {
		filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(name)
				search(name, string(content))
			}
			return nil
		})
	}
}

func TestAFolderIsTiedToItsWorkspace(t *testing.T) {
	t.Parallel()
	first, second := harness.Quickstart(t), harness.Quickstart(t)
	const email = "member@example.com"
	computer := harness.NewComputer(t)
	type twin struct{ dir, url, name string }
	var twins []twin
	for _, place := range []struct {
		platform  *harness.Platform
		workspace string
	}{{first, "demo"}, {first, "labs"}, {second, "demo"}} {
		place.platform.SignIn(computer, place.workspace, email, store.RoleMember)
		name := place.workspace + " on " + place.platform.Console
		dir, url := computer.Deploy("twin", harness.Files{"index.html": name, "docs/readme.txt": "-"})
		twins = append(twins, twin{dir, url, name})
	}

	a := computer.Assistant(t.TempDir())
	for i, twin := range twins {
		harness.Write(t, twin.dir, harness.Files{"index.html": twin.name + ", edited"})
		computer.OK(filepath.Join(twin.dir, "docs"), "deploy")
		a.OK("set_secret", harness.Args{"dir": twin.dir, "app": "twin", "name": fmt.Sprint("KEY", i), "value": "a long value"})
	}
	for i, twin := range twins {
		harness.Serves(t, twin.url, twin.name+", edited")
		computer.OK(twin.dir, "secrets", "list").Has(t, "secrets.#.name", fmt.Sprintf(`["KEY%d"]`, i))
	}

	demo := twins[0]
	computer.Fails(api.CodeWrongWorkspace, demo.dir, "deploy", "--company", "labs")
	computer.Fails(api.CodeWrongWorkspace, demo.dir, "deploy", "--server", second.Console)
	a.Fails(api.CodeWrongWorkspace, "delete_app", harness.Args{"app": "twin", "confirm": "twin"})
	a.OK("get_app_state", harness.Args{"app": "twin"}).Has(t, "url", twins[2].url) // Outside a folder, the latest sign-in.
	computer.OK(computer.Home, "state", "--app", "twin", "--company", "labs").Has(t, "url", twins[1].url)
	a.Fails(api.CodeNotAnAppFolder, "deploy_app", harness.Args{"app": "twin"})
	a.Fails(api.CodeNotAnAppFolder, "create_preview", harness.Args{"dir": demo.dir, "app": "hello"})
	a.Fails(api.CodeNotAnAppFolder, "delete_app", harness.Args{"dir": demo.dir + "-mistyped", "app": "twin", "confirm": "twin"})

	// A checkout has the config but not the link. Its workspace's name is all it has, and two servers have that.
	checkout := computer.Folder("twin", harness.Files{"app.config.json": harness.Read(t, demo.dir, "app.config.json")})
	computer.Fails(api.CodeWrongWorkspace, checkout, "state")
	computer.OK(checkout, "provision", "--server", first.Console)
	computer.OK(checkout, "state").Has(t, "url", demo.url)
	harness.Write(t, checkout, harness.Files{"app.config.json": `{"name": "twin", "workspace": "labs"}`})
	computer.Fails(api.CodeWrongWorkspace, checkout, "deploy")
	harness.Write(t, checkout, harness.Files{"app.config.json": `{"name": "copy"}`})
	computer.Fails(api.CodeConfigInvalid, checkout, "deploy")

	unlinked := computer.Folder("twin", harness.Files{"app.config.json": harness.Read(t, demo.dir, "app.config.json")})
	labs := computer.SignIns().Profiles[1]
	ci := harness.NewComputer(t)
	ci.Env = append(ci.Env, "GHOSTY_SERVER="+labs.Server, "GHOSTY_TOKEN="+labs.Token)
	computer.OK(computer.Home, "logout", "--company", "demo")
	for _, who := range []*harness.Computer{computer, ci} {
		for _, dir := range []string{demo.dir, twins[2].dir, unlinked} {
			who.Fails(api.CodeWrongWorkspace, dir, "deploy")
			who.Fails(api.CodeWrongWorkspace, dir, "secrets", "set", "KEY")
			if deleted := who.Run(dir, "delete", "twin", "--confirm", "twin"); deleted.Exit == 0 {
				t.Fatalf("deleted across workspaces: %s", deleted)
			}
		}
	}

	// A folder from someone else may name any server. No token follows it there.
	lure := newRelay(t, first, "")
	harness.Write(t, twins[1].dir, harness.Files{".ghosty/link.json": strings.Replace(harness.Read(t, twins[1].dir, ".ghosty/link.json"), first.Console, lure.URL, 1)})
	computer.Fails(api.CodeWrongWorkspace, twins[1].dir, "deploy")
	ci.Fails(api.CodeWrongWorkspace, twins[1].dir, "deploy")
	if calls := lure.calls(); len(calls) > 0 {
		t.Errorf("the folder's server was called: %v", calls)
	}
	for _, twin := range twins {
		harness.Serves(t, twin.url, twin.name+", edited")
	}
}

// relay stands between a computer and a platform, and records the operations that pass.
type relay struct {
	*httptest.Server
	// holding is closed once the platform has done the held operation, and released once its caller has given up on the answer.
	holding, released chan struct{}

	mu         sync.Mutex
	operations []string
}

func newRelay(t *testing.T, p *harness.Platform, held string) *relay {
	console, err := url.Parse(p.Console)
	harness.Check(t, err)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(console) }, Transport: client.HTTP().Transport}
	r := &relay{holding: make(chan struct{}), released: make(chan struct{})}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		operation := path.Base(request.URL.Path)
		r.mu.Lock()
		r.operations = append(r.operations, operation)
		r.mu.Unlock()
		if operation != held {
			proxy.ServeHTTP(w, request)
			return
		}
		proxy.ServeHTTP(httptest.NewRecorder(), request)
		close(r.holding)
		<-request.Context().Done()
		close(r.released)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *relay) calls() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.operations)
}

// computer returns one that reaches the platform through the relay, as its owner.
func (r *relay) computer(t *testing.T, p *harness.Platform) *harness.Computer {
	computer := harness.NewComputer(t)
	computer.Env = append(computer.Env, "GHOSTY_SERVER="+r.URL, "GHOSTY_TOKEN="+p.Owner.Client().Token)
	return computer
}

func TestCancellingIsSafe(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	// Each of these starts a deploy, and returns a function that stops it and waits until nothing more can happen.
	stoppers := map[string]func(*testing.T, *harness.Computer, string) (stop func()){
		"cancel": func(t *testing.T, c *harness.Computer, dir string) func() {
			a := c.Assistant(dir)
			ctx, cancel := context.WithCancel(t.Context())
			go a.Try(ctx, "deploy_app", nil)
			return cancel
		},
		"hang-up": func(t *testing.T, c *harness.Computer, dir string) func() {
			server := c.Command(dir, "mcp")
			input, _ := server.StdinPipe()
			harness.Check(t, server.Start())
			io.WriteString(input, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"deploy_app"}}
`)
			return func() {
				input.Close()
				harness.Check(t, server.Wait())
			}
		},
		"ctrl-c": func(t *testing.T, c *harness.Computer, dir string) func() {
			var output strings.Builder
			deploy := c.Command(dir, "deploy", "--json")
			deploy.Stdout = &output
			harness.Check(t, deploy.Start())
			return func() {
				deploy.Process.Signal(os.Interrupt)
				if err := deploy.Wait(); err == nil || !strings.Contains(output.String(), `"code":"CANCELLED"`) {
					t.Errorf("%v: %s", err, &output)
				}
			}
		},
	}
	for how, begin := range stoppers {
		stopDuring := func(t *testing.T, operation, app string) (calls []string) {
			// The calls are read once every process of the computer has ended, when the inner test has.
			relay := newRelay(t, p, operation)
			t.Run("during "+operation, func(t *testing.T) {
				computer := relay.computer(t, p)
				stop := begin(t, computer, computer.Folder(app, serverSaying("finished")))
				<-relay.holding
				stop()
				<-relay.released
			})
			return relay.calls()
		}
		t.Run(how, func(t *testing.T) {
			if calls := stopDuring(t, api.CreateApp.Name, how+"-early"); calls[len(calls)-1] != api.CreateApp.Name {
				t.Errorf("a step started after the cancellation: %v", calls)
			}
			stopDuring(t, api.DeployApp.Name, how+"-late")
			id := p.Owner.OK(p.Owner.Home, "deploys", "--app", how+"-late").Get("deploys.0.deploy_id").String()
			outcome := p.Owner.Assistant(p.Owner.Home).OK("wait_for_deploy", harness.Args{"app": how + "-late", "deploy_id": id})
			harness.Serves(t, outcome.Get("url").String(), "finished")
		})
	}
}

func TestWaitingForADeploy(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)

	t.Run("a linked folder makes no call but to ship and to watch", func(t *testing.T) {
		relay := newRelay(t, p, "")
		computer := relay.computer(t, p)
		dir, _ := computer.Deploy("direct", harness.Files{"index.html": "one"})
		before := len(relay.calls())
		harness.Write(t, dir, harness.Files{"index.html": "two"})
		computer.OK(dir, "deploy")
		if calls := slices.Compact(relay.calls()[before:]); !slices.Equal(calls, []string{api.DeployApp.Name, api.WatchDeploy.Name}) {
			t.Errorf("calls: %v", calls)
		}
	})

	t.Run("a tool that can wait no longer returns the deploy's id", func(t *testing.T) {
		dir := p.Owner.Folder("slow", serverSaying("at last"))
		unfinished := p.Owner.Assistant(dir, "--wait", "1ns").OK("deploy_app", nil)
		unfinished.Has(t, "next", "wait_for_deploy")
		p.Owner.Assistant(dir).OK("wait_for_deploy", harness.Args{"deploy_id": unfinished.Get("deploy_id").String()}).Has(t, "status", "live")
	})

	t.Run("the command rides out a restart of the server", func(t *testing.T) {
		dir := p.Owner.Folder("patient", harness.Files{"server.js": "setTimeout(() => {" + serverSaying("up")["server.js"] + "}, 2000)"})
		wait := p.Owner.BeginDeploy(dir)
		p.Kill()
		p.Start()
		if last := wait(); !last.Get("ok").Bool() || last.Get("status").String() != "live" {
			t.Errorf("it ended with %s", last)
		}
	})
}
