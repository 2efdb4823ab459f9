package console

import "github.com/ghosty/ghosty/api"

func showAccount(v *visit) error { return v.render(accountPage(v)) }

func renameAccount(v *visit) error {
	return act(v, api.RenameAccount, api.RenameInput{Name: v.field("name")}, "Your name is saved.")
}

func changePassword(v *visit) error {
	in := api.ChangePasswordInput{Current: v.field("current"), Password: v.field("password")}
	return act(v, api.ChangePassword, in, "Your password is changed, and other browsers are signed out.")
}
