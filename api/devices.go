package api

import "time"

// SignInCode names a request to sign in: the code a person was shown, in any case, with or without its dash.
type SignInCode struct {
	Code string `json:"code"`
}

// SignInRequest is a computer that waits for approval.
type SignInRequest struct {
	Code string `json:"code"`
	// Browser is set for `ghosty login --browser`, which has no code to compare.
	Browser   bool      `json:"browser"`
	Computer  Computer  `json:"computer"`
	Workspace string    `json:"workspace,omitempty" jsonschema:"The workspace it suggests."`
	CreatedAt time.Time `json:"created_at"`
	Address   string    `json:"address"`
	// Chat is set for an assistant that connects to /mcp.
	Chat *ChatClient `json:"chat,omitempty"`
	// OtherNetwork is set if the request came from another network address than the caller's.
	OtherNetwork bool `json:"other_network"`
}

type SignInDecision struct {
	// Redirect is set for a browser sign-in: the address at which the CLI waits for the answer.
	Redirect string `json:"redirect,omitempty"`
}

var (
	GetSignInRequest = define[SignInCode, SignInRequest](Spec{
		Name: "get_sign_in_request", Summary: "Tell what is asking to connect.", Needs: SignedIn, Effect: Read, ConsoleOnly: true,
	})
	ApproveSignIn = define[SignInCode, SignInDecision](Spec{
		Name: "approve_sign_in", Summary: "Connect a computer to the workspace, as you.", Needs: Member, Effect: Write, ConsoleOnly: true,
	})
	DenySignIn = define[SignInCode, SignInDecision](Spec{
		Name: "deny_sign_in", Summary: "Close a request to connect.", Needs: SignedIn, Effect: Write, ConsoleOnly: true,
	})
)

// DeviceStatus says whether a device or token still works.
type DeviceStatus string

const (
	DeviceActive    DeviceStatus = "active"
	DeviceSignedOut DeviceStatus = "signed_out"
	DeviceExpired   DeviceStatus = "expired"
)

// Device is a computer that a person approved, or a token they made for one app.
type Device struct {
	ID        string       `json:"id"`
	Computer  Computer     `json:"computer"`
	Workspace string       `json:"workspace"`
	App       string       `json:"app,omitempty"`
	Status    DeviceStatus `json:"status"`
	Current   bool         `json:"current,omitempty" jsonschema:"It makes this call."`
	FirstSeen time.Time    `json:"first_seen"`
	LastSeen  time.Time    `json:"last_seen,omitzero"`
	ExpiresAt time.Time    `json:"expires_at"`
}

type DeviceList struct {
	Devices   []Device `json:"devices"`
	AppTokens []Device `json:"app_tokens"`
	// Browsers are the sign-ins to the console that still work.
	Browsers []Device `json:"browsers"`
}

type DeviceRef struct {
	ID string `json:"id" audit:"true"`
}

type CreateAppTokenInput struct {
	AppRef
	Name string `json:"name" audit:"true" jsonschema:"What the token is for."`
}

// AppToken is shown once.
type AppToken struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

var (
	ListDevices = define[None, DeviceList](Spec{
		Name: "list_devices", Summary: "List your signed-in devices and CI tokens.", Needs: SignedIn, Effect: Read, ConsoleOnly: true,
	})
	RevokeDevice = define[DeviceRef, None](Spec{
		Name: "revoke_device", Summary: "End one of your devices or CI tokens.", Needs: SignedIn, Effect: Write, ConsoleOnly: true,
	})
	RevokeAllDevices = define[None, None](Spec{
		Name: "revoke_all_devices", Summary: "Sign out all your devices and other browsers, in every workspace.", Needs: SignedIn, Effect: Write, ConsoleOnly: true,
	})
	CreateAppToken = define[CreateAppTokenInput, AppToken](Spec{
		Name: "create_app_token", Summary: "Make a CI token for one app.", Needs: Collaborator, Effect: Write, ConsoleOnly: true,
	})
)
