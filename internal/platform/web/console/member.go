package console

import (
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

func (v *visit) personRef() api.PersonRef { return api.PersonRef{Email: v.r.PathValue("email")} }

func showMember(v *visit) error { return renderMember(v, api.OneTimeLink{}) }

func renderMember(v *visit, reset api.OneTimeLink) error {
	if !v.workspace.IsAdmin() && v.failure == nil { // There is nothing here for them to do.
		return v.redirect(v.workspacePath() + "/members")
	}
	list, err := ask(v, api.ListMembers, api.None{})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list.Members, func(m api.WorkspaceMember) bool { return m.Email == v.personRef().Email })
	if i < 0 {
		return noSuchPage()
	}
	var heirs []ui.Option
	for _, other := range list.Members {
		if other != list.Members[i] && !other.Deactivated {
			heirs = append(heirs, ui.Option{Value: other.Email, Label: other.Email})
		}
	}
	return v.render(memberPage(v, list.Members[i], heirs, reset))
}

func setRole(v *visit) error {
	return act(v, api.SetRole, api.SetRoleInput{PersonRef: v.personRef(), Role: v.field("role")}, "The role is saved.")
}

func createMemberResetLink(v *visit) error {
	link, err := ask(v, api.CreateMemberResetLink, v.personRef())
	if err != nil {
		return err
	}
	return renderMember(v, link)
}

func removeMember(v *visit) error {
	in := api.RemoveMemberInput{PersonRef: v.personRef(), HandOverTo: v.field("heir")}
	if _, err := ask(v, api.RemoveMember, in); err != nil {
		return err
	}
	if in.Email == v.account.Email {
		return v.redirectWith("/", "You have left "+v.workspace.Name+".")
	}
	return v.redirectWith(v.workspacePath()+"/members", in.Email+" is no longer a member.")
}
