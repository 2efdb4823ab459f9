package console

import "github.com/ghosty/ghosty/api"

func showWorkspaces(v *visit) error {
	list, err := ask(v, api.ListWorkspaces, api.None{})
	if err != nil {
		return err
	}
	return v.render(workspacesPage(v, list.Workspaces))
}

func createWorkspace(v *visit) error {
	made, err := ask(v, api.CreateWorkspace, api.CreateWorkspaceInput{Name: v.field("name")})
	if err != nil {
		return err
	}
	return v.redirectWith("/w/"+made.Name+"/members", "The workspace "+made.Name+" is ready. Invite its people.")
}
