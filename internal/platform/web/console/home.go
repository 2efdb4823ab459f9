package console

import "github.com/ghosty/ghosty/api"

func showHome(v *visit) error {
	if len(v.account.Workspaces) == 0 {
		return showShared(v)
	}
	return v.redirect("/w/" + v.account.Workspaces[0].Name)
}

func showShared(v *visit) error {
	list, err := ask(v, api.ListSharedApps, api.None{})
	if err != nil {
		return err
	}
	return v.render(sharedPage(v, list.Apps))
}
