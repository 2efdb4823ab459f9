package console

import (
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
)

const tilesInAPage = 48

// catalogue is a workspace's apps, as one person has asked to see them.
type catalogue struct {
	apps paged[api.App]
	// total counts the apps before any search, and waiting the requests that an admin has yet to decide.
	total, waiting int
}

func showCatalogue(v *visit) error {
	list, err := ask(v, api.ListApps, api.None{})
	if err != nil {
		return err
	}
	apps := slices.DeleteFunc(list.Apps, func(app api.App) bool { return !app.CanOpen })
	shown := catalogue{total: len(apps)}
	if v.workspace.IsAdmin() {
		waiting, err := findApprovals(v)
		if err != nil {
			return err
		}
		shown.waiting = len(waiting.connections) + len(waiting.Requests)
	}
	search, only := strings.ToLower(strings.TrimSpace(v.query("q"))), v.query("only")
	shown.apps = pageOf(v, slices.DeleteFunc(apps, func(app api.App) bool {
		leftOut := only == "Mine" && app.Owner != v.account.Email || only == "Failing" && app.Status != api.AppFailing
		return leftOut || !strings.Contains(strings.ToLower(app.Name+" "+app.Description+" "+app.Owner), search)
	}), tilesInAPage)
	return v.render(cataloguePage(v, shown))
}

func showNewApp(v *visit) error { return v.render(newAppPage(v)) }

func startApp(v *visit) error {
	name := strings.TrimSpace(v.field("name"))
	deploy, err := ask(v, api.StartApp, api.StartAppInput{CreateAppInput: api.CreateAppInput{Name: name}, Template: v.field("template")})
	if err != nil {
		return err
	}
	return v.redirect(v.appPath(name) + "/deploys/" + deploy.ID)
}
