package console

import "github.com/ghosty/ghosty/api"

func showSSO(v *visit) error {
	settings, err := ask(v, api.GetSSO, api.None{})
	if err != nil {
		return err
	}
	return v.render(ssoPage(v, settings))
}

func saveSSO(v *visit) error {
	in := api.SetSSOInput{
		SSOSettings:  api.SSOSettings{Label: v.field("label"), Issuer: v.field("issuer"), ClientID: v.field("client_id")},
		ClientSecret: v.field("client_secret"),
	}
	return act(v, api.SetSSO, in, "Single sign-on is on. Try it in a private window.")
}

func removeSSO(v *visit) error { return act(v, api.RemoveSSO, api.None{}, "Single sign-on is off.") }
