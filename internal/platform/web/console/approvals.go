package console

import (
	"slices"

	"github.com/ghosty/ghosty/api"
)

// approvals is what waits for a workspace's admins.
type approvals struct {
	api.PublicRequestList
	connections []api.Connection
}

func findApprovals(v *visit) (found approvals, err error) {
	if found.PublicRequestList, err = ask(v, api.ListPublicRequests, api.None{}); err != nil {
		return found, err
	}
	list, err := ask(v, api.ListWorkspaceConnections, api.None{})
	found.connections = slices.DeleteFunc(list.Connections, func(c api.Connection) bool { return c.Status != api.ConnectionPending })
	return found, err
}

func showApprovals(v *visit) error {
	found, err := findApprovals(v)
	if err != nil {
		return err
	}
	return v.render(approvalsPage(v, found))
}

var publicActions = actions{"approve-public": approvePublic, "deny-public": denyPublic, "revoke-public": revokePublic}

func postedRequest(v *visit) api.PublicDecisionInput {
	return api.PublicDecisionInput{AppRef: api.AppRef{AppID: v.field("app")}, WholeApp: v.field("whole_app") != "", Paths: v.r.PostForm["path"]}
}

func approvePublic(v *visit) error {
	return act(v, api.ApprovePublic, postedRequest(v), "Approved. It is open to the public now.")
}

func denyPublic(v *visit) error {
	return act(v, api.DenyPublic, postedRequest(v), "Denied. It stays private.")
}

func revokePublic(v *visit) error {
	return act(v, api.RevokePublic, api.AppRef{AppID: v.field("app")}, "The app is private again.")
}
