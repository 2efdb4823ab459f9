package console

import (
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
)

func showCatalogue(v *visit) error {
	list, err := ask(v, api.ListApps, api.None{})
	if err != nil {
		return err
	}
	if len(list.Apps) == 0 {
		return v.render(firstAppPage(v))
	}
	var waiting api.PublicRequestList
	if v.workspace.IsAdmin() {
		if waiting, err = ask(v, api.ListPublicRequests, api.None{}); err != nil {
			return err
		}
	}
	search := strings.ToLower(strings.TrimSpace(v.query("q")))
	apps := slices.DeleteFunc(list.Apps, func(app api.App) bool {
		return !strings.Contains(strings.ToLower(app.Name+" "+app.Description+" "+app.Owner), search)
	})
	return v.render(cataloguePage(v, apps, len(waiting.Requests)))
}
