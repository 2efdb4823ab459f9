package console

import (
	"net/url"

	"github.com/ghosty/ghosty/api"
)

// logPageBytes is a few hundred lines.
const logPageBytes = 32 << 10

func logsAsked(v *visit) api.AppLogsInput {
	return api.AppLogsInput{
		AppRef: v.appRef(), Preview: v.query("preview"), Grep: v.query("q"), Since: v.query("since"),
		Paging: api.Paging{Cursor: v.query("cursor"), MaxBytes: logPageBytes},
	}
}

func showLogs(v *visit) error {
	page, err := ask(v, api.GetAppLogs, logsAsked(v))
	if err != nil {
		return err
	}
	return v.render(logsPage(v, page))
}

// followLogs answers the page of logs with the lines that have come since it last asked.
func followLogs(v *visit) error {
	in := logsAsked(v)
	in.WaitSeconds = waitSeconds
	page, err := ask(v, api.GetAppLogs, in)
	if err != nil {
		return err
	}
	return v.render(logNews(v, page))
}

func logNewsPath(v *visit, page api.LogPage) string {
	query := url.Values{"preview": {v.query("preview")}, "q": {v.query("q")}, "cursor": {page.NextCursor}}
	return v.appPath(v.app.Name) + "/logs/news?" + query.Encode()
}

func showRequests(v *visit) error {
	list, err := ask(v, api.ListRequests, api.ListRequestsInput{AppRef: v.appRef(), Preview: v.query("preview")})
	if err != nil {
		return err
	}
	return v.render(requestsPage(v, list.Requests))
}
