// Package workspace has a workspace's pages: its apps, agents, members, approvals and settings.
package workspace

import (
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

const tilesPerPage = 48

// catalogue is a workspace's apps, as one person has asked to see them.
type catalogue struct {
	apps page.Paged[api.App]
	// total counts the apps before any search, and waiting the requests that an admin has yet to decide.
	total, waiting int
}

func ShowCatalogue(r *page.Request) error {
	list, err := page.Call(r, api.ListApps, api.None{})
	if err != nil {
		return err
	}
	apps := slices.DeleteFunc(list.Apps, func(app api.App) bool { return !app.CanOpen })
	shown := catalogue{total: len(apps)}
	if r.Workspace.IsAdmin() {
		waiting, err := findApprovals(r)
		if err != nil {
			return err
		}
		shown.waiting = len(waiting.connections) + len(waiting.Requests)
	}
	search, only := strings.ToLower(strings.TrimSpace(r.Query("q"))), r.Query("only")
	shown.apps = page.Paginate(r, slices.DeleteFunc(apps, func(app api.App) bool {
		leftOut := only == "Mine" && app.Owner != r.Account.Email || only == "Failing" && app.Status != api.AppFailing && len(app.Problems) == 0
		return leftOut || !strings.Contains(strings.ToLower(app.Name+" "+app.Description+" "+app.Owner), search)
	}), tilesPerPage)
	return r.Render(cataloguePage(r, shown))
}

func ShowNewApp(r *page.Request) error { return r.Render(newAppPage(r)) }

func StartApp(r *page.Request) error {
	name := strings.TrimSpace(r.Field("name"))
	deploy, err := page.Call(r, api.StartApp, api.StartAppInput{CreateAppInput: api.CreateAppInput{Name: name}, Template: r.Field("template")})
	if err != nil {
		return err
	}
	return r.Redirect(r.AppPath(name) + "/deploys/" + deploy.ID)
}
