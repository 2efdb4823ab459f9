package console

import (
	"slices"

	"github.com/ghosty/ghosty/api"
)

func showApprovals(v *visit) error {
	list, err := ask(v, api.ListPublicRequests, api.None{})
	if err != nil {
		return err
	}
	approved, err := approvedApps(v)
	if err != nil {
		return err
	}
	connections, err := ask(v, api.ListWorkspaceConnections, api.None{})
	if err != nil {
		return err
	}
	pending := slices.DeleteFunc(connections.Connections, func(c api.Connection) bool { return c.Status != api.ConnectionPending })
	return v.render(approvalsPage(v, pending, list.Requests, approved))
}

// approvedApps lists the apps that are public by an approval, which can be withdrawn.
func approvedApps(v *visit) ([]api.App, error) {
	settings, err := ask(v, api.GetWorkspaceSettings, api.None{})
	if err != nil || settings.PublicPolicy != "approval" {
		return nil, err
	}
	list, err := ask(v, api.ListApps, api.None{})
	return slices.DeleteFunc(list.Apps, func(app api.App) bool { return app.Access != "public" }), err
}

func approvePublic(v *visit) error {
	in := api.ApprovePublicInput{AppRef: api.AppRef{AppID: v.field("app")}, WholeApp: v.field("whole_app") != "", Paths: v.r.PostForm["path"]}
	return act(v, api.ApprovePublic, in, "Approved. It is open to the public now.")
}

func revokePublic(v *visit) error {
	return act(v, api.RevokePublic, api.AppRef{AppID: v.field("app")}, "The app is private again.")
}
