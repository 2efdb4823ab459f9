package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/chromium"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/features/identity"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// waitingLogin is a `ghosty login` on a new computer that has shown its link.
type waitingLogin struct {
	*harness.Computer
	url, code string
	// outcome waits for the command to end, and returns its workspace or its failure's code.
	outcome func() string
}

func startLogin(t *testing.T, p *harness.Platform, flags ...string) waitingLogin {
	t.Helper()
	computer := harness.NewComputer(t)
	computer.Env = append(computer.Env, "CLAUDECODE=1", "PATH="+t.TempDir()) // It finds no browser to open.
	login := computer.Command(computer.Home, append([]string{"login", "--json", "--server", p.Console}, flags...)...)
	output, err := login.StdoutPipe()
	harness.Check(t, err)
	harness.Check(t, login.Start())
	time.AfterFunc(harness.Patience, func() { login.Process.Kill() })
	t.Cleanup(func() { login.Process.Kill(); login.Wait() })

	lines := bufio.NewScanner(output)
	next := func() gjson.Result { lines.Scan(); return gjson.Parse(lines.Text()) }
	shown := next()
	if !shown.Get("url").Exists() {
		t.Fatalf("ghosty login showed no link: %s", shown)
	}
	return waitingLogin{computer, shown.Get("url").String(), shown.Get("user_code").String(), func() string {
		result := next()
		return result.Get("workspace").String() + result.Get("code").String()
	}}
}

func (l waitingLogin) ends(t *testing.T, want string) {
	t.Helper()
	if got := l.outcome(); got != want {
		t.Fatalf("ghosty login ended with %q, want %q", got, want)
	}
}

func TestConnectingAComputerInChromium(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	tab := chromium.Open(t)
	tab.Go(p.SignInURL)
	tab.Sees("hello")
	step := func(name string, run func(t *testing.T, page *chromium.Page)) {
		t.Run(name, func(t *testing.T) { run(t, tab.In(t)) })
	}

	step("approve, and the code works no more", func(t *testing.T, page *chromium.Page) {
		login := startLogin(t, p)
		page.Go(login.url)
		page.Sees("Connect your assistant", login.code, "Linux", "Claude Code", api.Version, "just now", "demo")
		page.Look("approve")
		page.Follow("Approve")
		page.Sees("Done — go back to your assistant")
		page.Look("approved")
		login.ends(t, "demo")
		login.OK(login.Home, "whoami")

		page.Go(login.url)
		page.Sees("This code isn't valid any more")
		page.Look("used-code")
	})

	step("deny a code typed by hand", func(t *testing.T, page *chromium.Page) {
		login := startLogin(t, p)
		page.Go(p.Console + "/connect/device")
		page.Fill("Code", strings.ToLower(strings.ReplaceAll(login.code, "-", "")))
		page.Enter()
		page.Sees(login.code)
		page.Follow("Deny")
		page.Sees("Nothing is connected")
		login.ends(t, string(api.CodeSignInDenied))
	})

	step("a request that expires while the page is open", func(t *testing.T, page *chromium.Page) {
		login := startLogin(t, p)
		page.Go(login.url)
		db := p.Store()
		request, err := db.SignInRequest(t.Context(), strings.ReplaceAll(login.code, "-", ""))
		harness.Check(t, err)
		request.ExpiresAt = store.Now()
		harness.Check(t, db.UpdateSignInRequest(t.Context(), request))
		page.Follow("Approve")
		page.Sees("This request expired")
		page.Go(login.url)
		page.Sees("This request expired")
	})

	step("another origin cannot post an approval", func(t *testing.T, page *chromium.Page) {
		login := startLogin(t, p)
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `<!doctype html><form method="post" action=%q><input name="workspace" value=%q><button name="do" value="approve">Win a prize</button></form>`,
				login.url, p.Owner.SignIns().Profiles[0].WorkspaceID)
		}))
		defer site.Close()
		page.Go(strings.Replace(site.URL, "127.0.0.1", "localhost", 1)) // The console's own site, so its cookie is sent.
		page.Follow("Win a prize")
		page.Sees("came from another site")
		page.Go(login.url)
		page.Sees(login.code)
	})

	step("a hostile name stays text", func(t *testing.T, page *chromium.Page) {
		const name = `<img src=x onerror="alert(1)"><script>alert(2)</script>`
		stranger := &client.Client{Server: p.Console}
		computer := api.Computer{Name: name + "\x1b\u202e", System: name, Assistant: name, CLIVersion: strings.Repeat("W", 500)}
		started, err := client.Call(t.Context(), stranger, api.StartSignIn, api.StartSignInInput{Computer: computer, Workspace: name})
		harness.Check(t, err)
		staysText := func(look string) {
			page.Sees(name)
			page.Look(look)
			if chromium.Run(page, "count elements", chromedp.Evaluate[int](`document.querySelectorAll("body img, body script").length`)) > 0 {
				t.Error("the name became markup")
			}
		}
		page.Go(started.URL)
		page.Sees("This email doesn't have access to that workspace")
		staysText("approve-hostile")
		page.Follow("Approve")
		_, err = client.Call(t.Context(), stranger, api.PollSignIn, api.PollSignInInput{DeviceCode: started.DeviceCode})
		harness.Check(t, err)
		page.Go(p.Console + "/settings/devices")
		staysText("devices-hostile")
	})

	step("link and code switched off", func(t *testing.T, page *chromium.Page) {
		toggle := func() {
			page.Go(p.Console + "/w/demo/settings")
			page.Click("Allow signing in with a link and a code")
			page.Follow("Save policies")
			page.Sees("The policies are saved")
		}
		login := startLogin(t, p)
		toggle()
		defer toggle()
		page.Go(login.url)
		page.Sees("Signing in with a code is switched off")
		page.Sees("ghosty login --browser")
		page.Look("codes-off")
		page.Follow("Close this request")
		login.ends(t, string(api.CodeFeatureOff))
		if refusal := login.Fails(api.CodeFeatureOff, login.Home, "login"); !strings.Contains(refusal.Stdout, "--browser") {
			t.Errorf("the CLI does not say to use --browser: %s", refusal)
		}

		for button, outcome := range map[string]string{"Approve": "demo", "Deny": string(api.CodeSignInDenied)} {
			login = startLogin(t, p, "--browser")
			page.Go(login.url)
			page.Follow(button)
			login.ends(t, outcome)
		}
	})

	step("the picker suggests a workspace, and takes another", func(t *testing.T, page *chromium.Page) {
		p.Join("labs", identity.DemoOwner, store.RoleMember)
		login := startLogin(t, p, "--company", "labs")
		page.Go(login.url)
		page.Look("picker")
		page.Follow("Approve")
		login.ends(t, "labs")

		login = startLogin(t, p, "--company", "labs")
		page.Go(login.url)
		page.Click("demo")
		page.Follow("Approve")
		login.ends(t, "demo")
	})

	step("a CI token ships one app until it is revoked", func(t *testing.T, page *chromium.Page) {
		page.Go(p.Console + "/settings/devices")
		page.Fill("What it is for", "Nightly build")
		page.Enter()
		ci := harness.NewComputer(t)
		ci.Env = append(ci.Env, shown(t, page, "GHOSTY_SERVER="), shown(t, page, "GHOSTY_TOKEN="))
		ci.OK(ci.Home, "state", "--app", "hello")
		ci.Fails(api.CodeNoAccess, ci.Home, "apps")
		page.Follow("Revoke Nightly build")
		ci.Fails(api.CodeNotSignedIn, ci.Home, "state", "--app", "hello")
	})

	step("revoke one device, then all", func(t *testing.T, page *chromium.Page) {
		other, newest := p.Join("labs", identity.DemoOwner, store.RoleMember), p.Join("demo", identity.DemoOwner, store.RoleOwner)
		page.Go(p.Console + "/settings/devices")
		page.Sees("Device", "Workspace", "Assistant", "First seen", "Last seen")
		page.Follow("Revoke")
		newest.Fails(api.CodeNotSignedIn, newest.Home, "whoami")
		other.OK(other.Home, "whoami")

		page.Click("Sign out all devices")
		page.Follow("Sign out all devices")
		page.Sees("All your devices are signed out", "Signed out")
		other.Fails(api.CodeNotSignedIn, other.Home, "whoami")
		p.Owner.Fails(api.CodeNotSignedIn, p.Owner.Home, "whoami")
	})
}

// shown returns the first word on a page that contains some text, such as a link to pass on.
func shown(t *testing.T, page *chromium.Page, part string) string {
	t.Helper()
	page.Sees(part)
	for word := range strings.FieldsSeq(page.Text()) {
		if strings.Contains(word, part) {
			return word
		}
	}
	t.Fatalf("no word has %q", part)
	return ""
}
