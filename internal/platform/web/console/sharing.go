package console

import "github.com/ghosty/ghosty/api"

func showSharing(v *visit) error { return renderSharing(v, api.InvitedViewer{}) }

func renderSharing(v *visit, invited api.InvitedViewer) error {
	team, err := ask(v, api.ListCollaborators, v.appRef())
	if err != nil {
		return err
	}
	viewers, err := ask(v, api.ListViewers, v.appRef())
	if err != nil {
		return err
	}
	return v.render(sharingPage(v, team, viewers.Viewers, invited))
}

func (v *visit) appPerson() api.AppPerson {
	return api.AppPerson{AppRef: v.appRef(), Email: v.field("email")}
}

func addCollaborator(v *visit) error {
	return act(v, api.AddCollaborator, v.appPerson(), "They can work on this app now.")
}

func removeCollaborator(v *visit) error {
	return act(v, api.RemoveCollaborator, v.appPerson(), "They can no longer work on this app.")
}

func inviteViewer(v *visit) error {
	invited, err := ask(v, api.InviteViewer, v.appPerson())
	if err != nil {
		return err
	}
	return renderSharing(v, invited)
}

func removeViewer(v *visit) error {
	return act(v, api.RemoveViewer, v.appPerson(), "Their invitation is withdrawn.")
}
