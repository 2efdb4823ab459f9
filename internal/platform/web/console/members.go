package console

import "github.com/ghosty/ghosty/api"

func showMembers(v *visit) error { return renderMembers(v, nil) }

func renderMembers(v *visit, made []api.Invite) error {
	list, err := ask(v, api.ListMembers, api.None{})
	if err != nil {
		return err
	}
	var open api.InviteList
	if v.workspace.IsAdmin() {
		if open, err = ask(v, api.ListInvites, api.None{}); err != nil {
			return err
		}
	}
	return v.render(membersPage(v, list.Members, open.Invites, made))
}

func inviteMembers(v *visit) error {
	made, err := ask(v, api.InviteMembers, api.InviteMembersInput{Emails: v.field("emails"), Role: v.field("role")})
	if err != nil {
		return err
	}
	return renderMembers(v, made.Invites)
}

func cancelInvite(v *visit) error {
	return act(v, api.CancelInvite, api.PersonRef{Email: v.field("email")}, "The invitation is withdrawn.")
}
