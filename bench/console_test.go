package bench

import (
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
)

const workspacePage, appPage = "/w/demo", "/w/demo/apps/ledger"

func (c crowd) page(b *testing.B, path string) contender {
	return contender{path, func() time.Duration {
		return timed(func() {
			if status, body, err := harness.Fetch(c.browser, c.Console+path); status != http.StatusOK {
				b.Fatalf("GET %s: %d, %v\n%s", path, status, err, body)
			}
		})
	}}
}

// pages loads every page of the console.
func (c crowd) pages(b *testing.B) []contender {
	var pages []contender
	for _, section := range []struct {
		base  string
		paths []string
	}{
		{workspacePage, []string{
			"", "?q=app-99", "/new", "/members", "/approvals", "/connections", "/webhook", "/settings",
			"/audit", "/audit?person=member-7@example.com", "/audit?assistant=Codex&app=app-7", "/audit?assistant=Codex&person=nobody",
		}},
		{appPage, []string{
			"", "?span=24h", "/deploys", "/deploys?cursor=5000", "/deploys/" + c.live, "/deploys/" + c.failed, "/previews",
			"/logs", "/logs/requests", "/data", "/data/snapshots", "/data/files",
			"/routines", "/connections", "/secrets", "/people", "/settings",
		}},
		{"", []string{"/notifications", "/shared", "/settings", "/settings/devices", "/admin", "/admin/people", "/admin/sso", "/admin/mail", "/admin/audit"}},
	} {
		for _, path := range section.paths {
			pages = append(pages, c.page(b, section.base+path))
		}
	}
	pages = append(pages, contender{appPage + "/data, with 200 rows of a table", func() time.Duration {
		return timed(func() {
			answer, err := c.browser.PostForm(c.Console+appPage+"/data", url.Values{"do": {"query"}, "sql": {"SELECT * FROM entries"}})
			harness.Check(b, err)
			defer answer.Body.Close()
			if _, err := io.Copy(io.Discard, answer.Body); err != nil || answer.StatusCode != http.StatusOK {
				b.Fatalf("query: %s, %v", answer.Status, err)
			}
		})
	}})
	return pages
}
