package app

import (
	"net/url"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

// logPageBytes is a few hundred lines.
const logPageBytes = 32 << 10

func logsAsked(r *page.Request) api.AppLogsInput {
	return api.AppLogsInput{
		AppRef: r.AppRef(), Preview: r.Query("preview"), Grep: r.Query("q"), Since: r.Query("since"),
		Paging: api.Paging{Cursor: r.Query("cursor"), MaxBytes: logPageBytes},
	}
}

func ShowLogs(r *page.Request) error {
	return page.Show(r, api.GetAppLogs, logsAsked(r), logsPage)
}

// PollLogs answers the page of logs with the lines that have come since it last asked.
func PollLogs(r *page.Request) error {
	in := logsAsked(r)
	in.WaitSeconds = page.LongPollSeconds
	return page.Show(r, api.GetAppLogs, in, logUpdates)
}

func logPollPath(r *page.Request, result api.LogPage) string {
	query := url.Values{"preview": {r.Query("preview")}, "q": {r.Query("q")}, "cursor": {result.NextCursor}}
	return r.AppPath(r.App.Name) + "/logs/news?" + query.Encode()
}

func ShowRequests(r *page.Request) error {
	return page.Show(r, api.ListRequests, api.ListRequestsInput{AppRef: r.AppRef(), Preview: r.Query("preview")}, requestsPage)
}
