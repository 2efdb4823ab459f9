package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

// endless is a body that never ends.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func peakMemoryMiB(t *testing.T, p *harness.Platform) (peak int) {
	_, status, _ := strings.Cut(harness.Read(t, fmt.Sprint("/proc/", p.Pid()), "status"), "VmHWM:")
	_, err := fmt.Sscan(status, &peak)
	harness.Check(t, err)
	return peak >> 10
}

func TestInputPastALimitIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, url := p.Owner.Deploy("limited", harness.Files{"index.html": "fine"})
	owner, app := p.Owner.Client(), api.AppRef{App: "limited"}
	post := func(operation string, body io.Reader, header http.Header) (int, api.Code) {
		request, err := http.NewRequest(http.MethodPost, p.Console+api.Prefix+operation, body)
		harness.Check(t, err)
		request.Header = header
		request.Header.Set("Authorization", "Bearer "+owner.Token)
		response, err := client.HTTP().Do(request)
		harness.Check(t, err)
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return response.StatusCode, api.Code(gjson.GetBytes(answer, "code").String())
	}
	expect := func(what string, want, got api.Code) {
		if got != want {
			t.Errorf("%s: want %s, got %q", what, want, got)
		}
	}

	_, code := post("set_secret", io.LimitReader(endless(' '), api.MaxInput+1), http.Header{})
	expect("long JSON", api.CodeTooLarge, code)
	_, code = post("set_secret", io.LimitReader(endless('['), api.MaxInput), http.Header{})
	expect("deep JSON", api.CodeInvalidInput, code)
	if status, _ := post("whoami", nil, http.Header{"X-Long": {strings.Repeat("x", 100<<10)}}); status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("a long header: %d", status)
	}
	_, err := client.Call(t.Context(), owner, api.SetSecret, api.SetSecretInput{AppRef: app, Name: "KEY", Value: strings.Repeat("x", api.MaxSecret+1)})
	expect("a long secret", api.CodeTooLarge, api.CodeOf(err))
	for what, config := range map[string]string{"a long config": strings.Repeat(" ", 1<<20), "a deep config": strings.Repeat("[", 60_000)} {
		_, err = client.Call(t.Context(), owner, api.ProvisionApp, api.ProvisionInput{AppRef: app, Config: config})
		expect(what, api.CodeConfigInvalid, api.CodeOf(err))
	}
	_, err = client.Call(t.Context(), owner, api.DeployApp, api.DeployInput{
		AppRef: app, Preview: "big", Source: api.Source{Tree: strings.Repeat("a", 40)},
		Upload: api.Upload{Content: io.LimitReader(endless('x'), api.MaxUpload+1)},
	})
	expect("a long upload", api.CodeTooLarge, api.CodeOf(err))

	harness.Write(t, dir, harness.Files{"video.mp4": ""})
	harness.Check(t, os.Truncate(filepath.Join(dir, "video.mp4"), api.MaxFileSize+1))
	if result := p.Owner.Fails(api.CodeTooLarge, dir, "deploy"); !strings.Contains(result.Raw, "video.mp4") {
		t.Errorf("the file is not named: %s", result)
	}

	harness.Eventually(t, "a flood of calls with a wrong token to be refused", func() bool {
		return floodIsRefused(t, &client.Client{Server: p.Console, Token: "ghosty_wrong"}, api.Whoami)
	})
	harness.Eventually(t, "a flood of a stranger's calls to be refused", func() bool {
		return floodIsRefused(t, &client.Client{Server: p.Console}, api.GetServer)
	})
	p.Owner.OK(dir, "whoami")
	harness.Serves(t, url, "fine")
	if peak := peakMemoryMiB(t, p); peak > 150 && os.Getenv("GHOSTY_TEST_RACE") == "" {
		t.Errorf("the server took %d MiB", peak)
	}
}

func floodIsRefused[Out any](t *testing.T, caller *client.Client, op api.Op[api.None, Out]) bool {
	for range 500 {
		if _, err := client.Call(t.Context(), caller, op, api.None{}); api.CodeOf(err) == api.CodeRateLimited {
			return true
		}
	}
	return false
}
