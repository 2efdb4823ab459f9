package app

import (
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

func ShowConnections(r *page.Request) error {
	list, err := page.Call(r, api.ListConnections, r.AppRef())
	if err != nil {
		return err
	}
	return r.Render(connectionsPage(r, page.Paginate(r, list.Connections, page.RowsPerPage)))
}

func RequestConnection(r *page.Request) error {
	connection, err := page.Call(r, api.ConnectApp, api.ConnectInput{
		AppRef: r.AppRef(), TargetApp: strings.TrimSpace(r.Field("target")), Capability: strings.TrimSpace(r.Field("capability")),
	})
	if err != nil {
		return err
	}
	if connection.Status == api.ConnectionPending {
		return r.Reload("Asked. It works as soon as an admin approves it.")
	}
	return r.Reload("Connected. The app can call it now.")
}
