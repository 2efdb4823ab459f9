package api

// CodeAppPaused refuses whatever would run a paused app.
const CodeAppPaused Code = "APP_PAUSED"

// AppChange is an app after it was handed over, renamed, paused or resumed.
type AppChange struct {
	App      string `json:"app"`
	URL      string `json:"url"`
	Note     string `json:"note" jsonschema:"What happened."`
	DeployID string `json:"deploy_id,omitempty" jsonschema:"The restart that follows from it."`
}

type RenameAppInput struct {
	AppRef
	Name string `json:"name" audit:"true" jsonschema:"The new name."`
}

var (
	TransferApp = define[AppPerson, AppChange](Spec{
		Name: "transfer_app", Summary: "Make another member an app's owner.", Needs: AppOwner, Effect: Write,
	})
	RenameApp = define[RenameAppInput, AppChange](Spec{
		Name: "rename_app", Summary: "Give an app a new name and address. The old ones keep working.", Needs: AppOwner, Effect: Write,
	})
	PauseApp = define[AppRef, AppChange](Spec{
		Name: "pause_app", Summary: "Stop an app, its previews and its routines, and keep all that it has.", Needs: AppOwner, Effect: Write,
	})
	ResumeApp = define[AppRef, AppChange](Spec{
		Name: "resume_app", Summary: "Start a paused app again.", Needs: AppOwner, Effect: Write,
	})
)

// Paused is the answer to something that would run a paused app.
func Paused(app string) *Error {
	return Errorf(CodeAppPaused, "The app %s is paused, so nothing was done.", app).
		Then("If the person wants it running, its owner or an admin can resume it, under its Settings or with `ghosty resume`.")
}

// WorkspaceConfirmation is the workspace's name, typed again.
type WorkspaceConfirmation struct {
	Confirm string `json:"confirm" jsonschema:"The workspace's exact name."`
}

type LeaveWorkspaceInput struct {
	WorkspaceConfirmation
	HandOverTo string `json:"hand_over_to,omitempty" audit:"true" jsonschema:"The member who gets your apps. By default, an owner of the workspace."`
}

var (
	LeaveWorkspace = define[LeaveWorkspaceInput, SideEffects](Spec{
		Name: "leave_workspace", Summary: "Leave the workspace, and hand your apps to another member.", Needs: Member, Effect: Destructive,
	})
	RenameWorkspace = define[RenameInput, Membership](Spec{
		Name: "rename_workspace", Summary: "As its owner, rename a workspace that has no apps or agents.", Needs: Admin, Effect: Write,
	})
	DeleteWorkspace = define[WorkspaceConfirmation, None](Spec{
		Name: "delete_workspace", Summary: "As its owner, delete a workspace that has no apps or agents.", Needs: Admin, Effect: Destructive, ConsoleOnly: true,
	})
)
