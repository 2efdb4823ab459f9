package api

import "time"

// CodeConnectionNotApproved is what an app gets from GHOSTY_CONNECT_URL for a capability that it may not call.
const CodeConnectionNotApproved Code = "CONNECTION_NOT_APPROVED"

// ConnectionStatus says whether an app may call a capability.
type ConnectionStatus string

const (
	ConnectionApproved ConnectionStatus = "approved"
	ConnectionPending  ConnectionStatus = "pending"
	ConnectionDenied   ConnectionStatus = "denied"
	ConnectionRevoked  ConnectionStatus = "revoked"
)

// Connection is one app's use of another's capability, or of an integration.
type Connection struct {
	ID          string           `json:"connection_id"`
	App         string           `json:"app" jsonschema:"The app that calls."`
	TargetApp   string           `json:"target_app,omitempty"`
	Capability  string           `json:"capability,omitempty"`
	Integration string           `json:"integration,omitempty" jsonschema:"Set in place of target_app and capability."`
	Limits      CallLimits       `json:"limits,omitzero" jsonschema:"Where they differ from the integration's own."`
	Description string           `json:"description,omitempty" jsonschema:"What the target says the capability does."`
	Status      ConnectionStatus `json:"status"`
	RequestedBy string           `json:"requested_by"`
	RequestedAt time.Time        `json:"requested_at"`
	DecidedBy   string           `json:"decided_by,omitempty"`
	Next        string           `json:"next,omitempty"`
}

type ConnectionList struct {
	Connections []Connection `json:"connections"`
}

type ConnectInput struct {
	AppRef
	TargetApp  string `json:"target_app" audit:"true" jsonschema:"The app to call."`
	Capability string `json:"capability" audit:"true" jsonschema:"One that list_apps shows for target_app."`
}

type ConnectionRef struct {
	ID string `json:"connection_id" audit:"true"`
}

var (
	ConnectApp = define[ConnectInput, Connection](Spec{
		Name: "connect_app", Summary: "Ask to call another app's capability.", Needs: Collaborator, Effect: Write, AppTokens: true,
	})
	ListConnections = define[AppRef, ConnectionList](Spec{
		Name: "list_connections", Summary: "List what an app calls and what calls it.", Needs: Collaborator, Effect: Read, AppTokens: true,
	})
	ListWorkspaceConnections = define[None, ConnectionList](Spec{
		Name: "list_workspace_connections", Summary: "List every connection and request in the workspace.", Needs: Admin, Effect: Read,
	})
	ApproveConnection = define[ConnectionRef, Connection](Spec{
		Name: "approve_connection", Summary: "Let an app call the capability it asked for.", Needs: Admin, Effect: Write, ConsoleOnly: true,
	})
	RefuseConnection = define[ConnectionRef, Connection](Spec{
		Name: "refuse_connection", Summary: "Deny a request to call a capability, or revoke one that was granted.", Needs: Admin, Effect: Write,
	})
)
