package e2e

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

func TestAFloodOfGitPagesOrAgentConnectionsHoldsUpOnlyItsSender(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	dir, neighbour := p.Owner.Deploy("neighbour", version("v1"))
	repository := p.Console + "/git/" + p.Owner.OK(dir, "state").Get("app_id").String() + ".git/info/refs?service=git-upload-pack"
	browser, token := p.OwnersBrowser(), p.Owner.Client().Token

	get := func(c *http.Client, url, token string) *http.Response {
		request, _ := http.NewRequest(http.MethodGet, url, nil)
		if url == repository {
			request.SetBasicAuth("ghosty", token)
		} else {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := c.Do(request)
		if err != nil {
			t.Error(err)
			return &http.Response{StatusCode: http.StatusTooManyRequests}
		}
		defer response.Body.Close()
		io.Copy(io.Discard, response.Body)
		return response
	}
	underLoad(t, neighbour, func() {
		for _, url := range []string{repository, p.Console + "/sign-in", p.Console + api.AgentPath("demo", "coder")} {
			var limited atomic.Pointer[http.Response]
			harness.Eventually(t, "a stranger to be limited at "+url, func() bool {
				var flood sync.WaitGroup
				for range 16 {
					flood.Go(func() {
						for range 20 {
							if response := get(client.HTTP(), url, "wrong"); response.StatusCode == http.StatusTooManyRequests {
								limited.Store(response)
							}
						}
					})
				}
				flood.Wait()
				return limited.Load() != nil
			})
			if limited.Load().Header.Get("Retry-After") == "" {
				t.Errorf("%s does not say how long to wait", url)
			}
			if status := get(browser, url, token).StatusCode; status == http.StatusTooManyRequests {
				t.Errorf("%s: a stranger locked out the owner", url)
			}
		}
	})
}
