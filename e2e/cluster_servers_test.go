//go:build cluster

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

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
