package deploys

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

func ShowCommands(r *page.Request) error {
	return page.Show(r, api.ListCommands, r.AppRef(), commandsPage)
}

func CancelCommand(r *page.Request) error {
	return page.Submit(r, api.CancelCommand, api.CommandRef{AppRef: r.AppRef(), CommandID: r.Field("command")}, "The command was told to stop.")
}
