package bench

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/e2e/harness"
)

const (
	pageTarget = 50 * time.Millisecond
	pageRounds = 15
)

// BenchmarkConsole times every page of the console, and the API's reads, on a crowded platform.
func BenchmarkConsole(b *testing.B) {
	c := newCrowd(b)
	const workspace, app = "/w/demo", "/w/demo/apps/ledger"
	browser := c.Visitor("owner@example.com")
	page := func(path string) contender {
		return contender{path, func() time.Duration {
			return timed(func() {
				if status, body, err := harness.Fetch(browser, c.Console+path); status != http.StatusOK {
					b.Fatalf("GET %s: %d, %v\n%s", path, status, err, body)
				}
			})
		}}
	}
	var pages []contender
	for _, section := range []struct {
		base  string
		paths []string
	}{
		{workspace, []string{
			"", "?q=app-99", "/new", "/members", "/approvals", "/connections", "/webhook", "/settings",
			"/audit", "/audit?person=member-7@example.com", "/audit?assistant=Codex&app=app-7", "/audit?assistant=Codex&person=nobody",
		}},
		{app, []string{
			"", "?span=24h", "/deploys", "/deploys?cursor=5000", "/deploys/" + c.live, "/deploys/" + c.failed, "/previews",
			"/logs", "/logs?q=member-7@", "/logs?q=nowhere", "/logs/requests", "/data", "/data/snapshots", "/data/files",
			"/routines", "/connections", "/secrets", "/people", "/settings",
		}},
		{"", []string{"/notifications", "/shared", "/settings", "/settings/devices", "/admin", "/admin/people", "/admin/sso", "/admin/mail", "/admin/audit"}},
	} {
		for _, path := range section.paths {
			pages = append(pages, page(section.base+path))
		}
	}
	pages = append(pages, contender{app + "/data, with 200 rows of a table", func() time.Duration {
		return timed(func() {
			answer, err := browser.PostForm(c.Console+app+"/data", url.Values{"do": {"query"}, "sql": {"SELECT * FROM entries"}})
			harness.Check(b, err)
			defer answer.Body.Close()
			if _, err := io.Copy(io.Discard, answer.Body); err != nil || answer.StatusCode != http.StatusOK {
				b.Fatalf("query: %s, %v", answer.Status, err)
			}
		})
	}})
	against("Console pages on a crowded platform", pages)

	owner, ledger := c.Owner.Client(), api.AppRef{App: "ledger"}
	data := api.DataRef{AppRef: ledger}
	against("API reads on a crowded platform", []contender{
		reading(b, owner, api.Whoami, api.None{}),
		reading(b, owner, api.ListApps, api.None{}),
		reading(b, owner, api.GetApp, ledger),
		reading(b, owner, api.GetAppState, ledger),
		reading(b, owner, api.ListDeploys, api.ListDeploysInput{AppRef: ledger}),
		reading(b, owner, api.WatchDeploy, api.WatchDeployInput{AppRef: ledger, DeployID: c.failed}),
		reading(b, owner, api.GetDeployLog, api.DeployLogInput{AppRef: ledger}),
		reading(b, owner, api.GetChanges, api.GetChangesInput{AppRef: ledger, To: c.commit}),
		reading(b, owner, api.DiagnoseApp, api.DiagnoseInput{AppRef: ledger}),
		reading(b, owner, api.GetAppLogs, api.AppLogsInput{AppRef: ledger, Since: "1h"}),
		reading(b, owner, api.ListRequests, api.ListRequestsInput{AppRef: ledger}),
		reading(b, owner, api.GetTraffic, api.TrafficInput{AppRef: ledger, Minutes: 1440}),
		reading(b, owner, api.ListSecrets, ledger),
		reading(b, owner, api.ListTables, data),
		reading(b, owner, api.QueryData, api.QueryInput{DataRef: data, SQL: "SELECT * FROM entries"}),
		reading(b, owner, api.ListStoredFiles, api.ListStoredFilesInput{DataRef: data}),
		reading(b, owner, api.ListMembers, api.None{}),
		reading(b, owner, api.ListPublicRequests, api.None{}),
		reading(b, owner, api.ListWorkspaceConnections, api.None{}),
		reading(b, owner, api.ListAudit, api.ListAuditInput{}),
	})
}

func reading[In, Out any](b *testing.B, c *client.Client, op api.Op[In, Out], in In) contender {
	return contender{op.Name, func() time.Duration {
		return timed(func() {
			_, err := client.Call(b.Context(), c, op, in)
			harness.Check(b, err)
		})
	}}
}

// against prints each contender's median beside the target, with its fastest time, which other load stretches least.
func against(title string, contenders []contender) {
	heading(title)
	var runs []func() time.Duration
	for _, c := range contenders {
		runs = append(runs, c.run)
	}
	for i, times := range takeTurns(pageRounds, runs...) {
		typical := median(times)
		milliseconds(contenders[i].name, typical).row(milliseconds("its fastest", slices.Min(times)), "", verdict(typical < pageTarget, "under %v", pageTarget))
	}
}
