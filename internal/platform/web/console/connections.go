package console

import (
	"strings"

	"github.com/ghosty/ghosty/api"
)

// connectionActions are an admin's, wherever a connection is shown.
var connectionActions = actions{"approve-connection": approveConnection, "refuse-connection": refuseConnection}

func showWorkspaceConnections(v *visit) error {
	list, err := ask(v, api.ListWorkspaceConnections, api.None{})
	if err != nil {
		return err
	}
	return v.render(workspaceConnectionsPage(v, pageOf(v, list.Connections, rowsInAPage)))
}

func showConnections(v *visit) error {
	list, err := ask(v, api.ListConnections, v.appRef())
	if err != nil {
		return err
	}
	return v.render(connectionsPage(v, pageOf(v, list.Connections, rowsInAPage)))
}

func requestConnection(v *visit) error {
	connection, err := ask(v, api.ConnectApp, api.ConnectInput{
		AppRef: v.appRef(), TargetApp: strings.TrimSpace(v.field("target")), Capability: strings.TrimSpace(v.field("capability")),
	})
	if err != nil {
		return err
	}
	if connection.Status == api.ConnectionPending {
		return v.done("Asked. It works as soon as an admin approves it.")
	}
	return v.done("Connected. The app can call it now.")
}

func approveConnection(v *visit) error {
	return act(v, api.ApproveConnection, api.ConnectionRef{ID: v.field("connection")}, "Approved. The app can call it now.")
}

func refuseConnection(v *visit) error {
	return act(v, api.RefuseConnection, api.ConnectionRef{ID: v.field("connection")}, "The app cannot call it.")
}
