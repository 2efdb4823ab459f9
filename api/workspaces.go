package api

import "time"

// A person's role in a workspace.
const (
	RoleOwner  = "owner"
	RoleAdmin  = "admin"
	RoleMember = "member"
)

// WorkspaceSettings are a workspace's policies.
type WorkspaceSettings struct {
	PublicPolicy       string   `json:"public_policy" audit:"true" jsonschema:"Whether an app may go public: allowed, approval or forbidden."`
	DeviceSignIn       bool     `json:"device_sign_in" audit:"true" jsonschema:"Whether computers may sign in with a link and a code."`
	ChatAssistants     bool     `json:"chat_assistants" audit:"true" jsonschema:"Whether assistants may connect to /mcp."`
	DiagnosisAllowance int      `json:"diagnosis_allowance" audit:"true" jsonschema:"Diagnoses for each app in a day. Zero switches them off."`
	JoinDomains        []string `json:"join_domains" audit:"true" jsonschema:"Email domains whose people join when they use single sign-on."`
}

var (
	GetWorkspaceSettings = define[None, WorkspaceSettings](Spec{
		Name: "get_workspace_settings", Summary: "Tell the workspace's policies.", Needs: Member, Effect: Read,
	})
	SetWorkspaceSettings = define[WorkspaceSettings, None](Spec{
		Name: "set_workspace_settings", Summary: "Replace the workspace's policies.", Needs: Admin, Effect: Write, ConsoleOnly: true,
	})
)

// WorkspaceMember is a person in a workspace.
type WorkspaceMember struct {
	Email       string `json:"email"`
	Name        string `json:"name"`
	Role        string `json:"role"`
	Apps        int    `json:"apps" jsonschema:"How many apps they own."`
	Deactivated bool   `json:"deactivated,omitempty"`
}

type MemberList struct {
	Members []WorkspaceMember `json:"members"`
}

// PersonRef names a person.
type PersonRef struct {
	Email string `json:"email" audit:"true" jsonschema:"The person's email address."`
}

type SetRoleInput struct {
	PersonRef
	Role string `json:"role" audit:"true" jsonschema:"owner, admin or member."`
}

type RemoveMemberInput struct {
	PersonRef
	HandOverTo string `json:"hand_over_to,omitempty" audit:"true" jsonschema:"The member who gets their apps. By default, the caller."`
}

// OneTimeLink is shown once, for the caller to pass on.
type OneTimeLink struct {
	Email     string    `json:"email"`
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}

var (
	ListMembers = define[None, MemberList](Spec{
		Name: "list_members", Summary: "List the workspace's members.", Needs: Member, Effect: Read,
	})
	SetRole = define[SetRoleInput, SideEffects](Spec{
		Name: "set_role", Summary: "Change a member's role.", Needs: Admin, Effect: Write, ConsoleOnly: true,
	})
	RemoveMember = define[RemoveMemberInput, SideEffects](Spec{
		Name: "remove_member", Summary: "End a member's access and hand their apps to another.", Needs: Admin, Effect: Destructive, ConsoleOnly: true,
	})
	CreateMemberResetLink = define[PersonRef, OneTimeLink](Spec{
		Name: "create_member_reset_link", Summary: "Make a password reset link for a member or viewer.", Needs: Admin, Effect: Write, ConsoleOnly: true,
	})
)

// MaxInvites bounds the addresses of one invitation.
const MaxInvites = 500

type InviteMembersInput struct {
	Emails string `json:"emails" audit:"true" jsonschema:"Email addresses, separated by commas, semicolons, spaces or lines."`
	Role   string `json:"role,omitempty" audit:"true" jsonschema:"Default member. Any other takes the console."`
}

// Invite is an invitation to join a workspace.
type Invite struct {
	Email     string    `json:"email"`
	Role      string    `json:"role"`
	Joined    bool      `json:"joined,omitempty" jsonschema:"They are a member now, and need no link."`
	URL       string    `json:"url,omitempty" jsonschema:"The link to send them. It is given only when it is made."`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

type InviteList struct {
	Invites []Invite `json:"invites"`
}

var (
	InviteMembers = define[InviteMembersInput, InviteList](Spec{
		Name: "invite_members", Summary: "Invite people to the workspace, with a link for each.", Needs: Admin, Effect: Write,
	})
	ListInvites = define[None, InviteList](Spec{
		Name: "list_invites", Summary: "List the invitations that nobody has accepted yet.", Needs: Admin, Effect: Read,
	})
	CancelInvite = define[PersonRef, None](Spec{
		Name: "cancel_invite", Summary: "Withdraw an invitation to the workspace.", Needs: Admin, Effect: Write,
	})
)
