package api

// AppPerson names someone in relation to an app.
type AppPerson struct {
	AppRef
	Email string `json:"email" audit:"true" jsonschema:"The person's email address."`
}

type CollaboratorList struct {
	Owner         string   `json:"owner"`
	Collaborators []string `json:"collaborators" jsonschema:"Their email addresses."`
	SideEffects
}

var (
	ListCollaborators = define[AppRef, CollaboratorList](Spec{
		Name: "list_collaborators", Summary: "List who may work on an app.", Needs: Collaborator, Effect: Read,
	})
	AddCollaborator = define[AppPerson, CollaboratorList](Spec{
		Name: "add_collaborator", Summary: "Let a member of the workspace work on an app.", Needs: AppOwner, Effect: Write,
	})
	RemoveCollaborator = define[AppPerson, CollaboratorList](Spec{
		Name: "remove_collaborator", Summary: "Stop someone from working on an app.", Needs: AppOwner, Effect: Write,
	})
)

type ViewerList struct {
	Viewers []string `json:"viewers" jsonschema:"Their email addresses."`
	Pending []string `json:"pending,omitempty" jsonschema:"Those of them who have yet to accept."`
	SideEffects
}

type InvitedViewer struct {
	Email string `json:"email"`
	URL   string `json:"url" jsonschema:"The link to send them."`
	Note  string `json:"note,omitempty"`
}

var (
	ListViewers = define[AppRef, ViewerList](Spec{
		Name: "list_viewers", Summary: "List who is invited to open an app.", Needs: Collaborator, Effect: Read,
	})
	InviteViewer = define[AppPerson, InvitedViewer](Spec{
		Name: "invite_viewer", Summary: "Let someone open a private app.", Needs: Collaborator, Effect: Write,
	})
	RemoveViewer = define[AppPerson, ViewerList](Spec{
		Name: "remove_viewer", Summary: "Withdraw someone's invitation to an app.", Needs: Collaborator, Effect: Write,
	})
)

// PublicRequest is what an app's config opens to the public, which takes an admin's approval.
type PublicRequest struct {
	App      string   `json:"app"`
	AppID    string   `json:"app_id"`
	Owner    string   `json:"owner"`
	WholeApp bool     `json:"whole_app"`
	Paths    []string `json:"paths"`
}

type PublicRequestList struct {
	Requests []PublicRequest `json:"requests" jsonschema:"What waits for a decision."`
	Denied   []PublicRequest `json:"denied" jsonschema:"What was denied or withdrawn, and is still asked for."`
	Approved []PublicRequest `json:"approved" jsonschema:"What is public now by an approval, which can be withdrawn."`
}

// PublicDecisionInput repeats what the admin saw, so that a deploy made meanwhile cannot widen the decision.
type PublicDecisionInput struct {
	AppRef
	WholeApp bool     `json:"whole_app,omitempty" audit:"true" jsonschema:"The request to open the whole app."`
	Paths    []string `json:"paths,omitempty" audit:"true" jsonschema:"The public paths that were asked for."`
}

var (
	ListPublicRequests = define[None, PublicRequestList](Spec{
		Name: "list_public_requests", Summary: "List the apps that wait for approval to go public.", Needs: Admin, Effect: Read,
	})
	ApprovePublic = define[PublicDecisionInput, None](Spec{
		Name: "approve_public", Summary: "Let an app, or some of its paths, be public.", Needs: Admin, Effect: Write, ConsoleOnly: true,
	})
	DenyPublic = define[PublicDecisionInput, None](Spec{
		Name: "deny_public", Summary: "Turn down a request to be public. What is approved already stays so.", Needs: Admin, Effect: Write,
	})
	RevokePublic = define[AppRef, None](Spec{
		Name: "revoke_public", Summary: "Withdraw an app's approval to be public.", Needs: Admin, Effect: Write,
	})
)
