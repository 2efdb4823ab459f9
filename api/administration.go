package api

// Person is an account, as a server administrator sees it.
type Person struct {
	Email       string `json:"email"`
	Name        string `json:"name"`
	ServerAdmin bool   `json:"server_admin"`
	Deactivated bool   `json:"deactivated"`
	// Verified is set once single sign-on or a server administrator has tied the address to the account's holder.
	Verified bool `json:"verified"`
}

type PersonList struct {
	People []Person `json:"people"`
}

type WorkspaceSummary struct {
	Name    string `json:"name"`
	Members int    `json:"members"`
	Apps    int    `json:"apps"`
}

type WorkspaceList struct {
	Workspaces []WorkspaceSummary `json:"workspaces"`
}

type CreateWorkspaceInput struct {
	Name string `json:"name" audit:"true"`
}

type SetServerAdminInput struct {
	PersonRef
	ServerAdmin bool `json:"server_admin" audit:"true"`
}

var (
	ListWorkspaces = define[None, WorkspaceList](Spec{
		Name: "list_workspaces", Summary: "List every workspace on the server.", Needs: ServerAdmin, Effect: Read, ConsoleOnly: true,
	})
	CreateWorkspace = define[CreateWorkspaceInput, Membership](Spec{
		Name: "create_workspace", Summary: "Make a workspace that you own.", Needs: ServerAdmin, Effect: Write, ConsoleOnly: true,
	})
	ListPeople = define[None, PersonList](Spec{
		Name: "list_people", Summary: "List every account on the server.", Needs: ServerAdmin, Effect: Read, ConsoleOnly: true,
	})
	DeactivatePerson = define[PersonRef, SideEffects](Spec{
		Name: "deactivate_person", Summary: "End a person's access everywhere.", Needs: ServerAdmin, Effect: Write, ConsoleOnly: true,
	})
	ReactivatePerson = define[PersonRef, None](Spec{
		Name: "reactivate_person", Summary: "Let a deactivated person sign in again.", Needs: ServerAdmin, Effect: Write, ConsoleOnly: true,
	})
	SetServerAdmin = define[SetServerAdminInput, SideEffects](Spec{
		Name: "set_server_admin", Summary: "Make or unmake a server administrator.", Needs: ServerAdmin, Effect: Write, ConsoleOnly: true,
	})
	CreateResetLink = define[PersonRef, OneTimeLink](Spec{
		Name: "create_reset_link", Summary: "Make a password reset link for anyone.", Needs: ServerAdmin, Effect: Write, ConsoleOnly: true,
	})
)
