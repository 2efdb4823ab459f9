package console

import (
	"cmp"
	"strings"

	"github.com/ghosty/ghosty/api"
)

func showSecrets(v *visit) error {
	list, err := ask(v, api.ListSecrets, v.appRef())
	if err != nil {
		return err
	}
	// An assistant that must not see a value sends its person here, with the rest in the link.
	draft := api.Secret{Name: v.query("name"), EnvVar: v.query("env_var"), Target: cmp.Or(v.query("target"), api.TargetLive)}
	if v.failed("set") {
		draft = postedSecret(v)
	}
	return v.render(secretsPage(v, list.Secrets, draft))
}

func postedSecret(v *visit) api.Secret {
	return api.Secret{
		Name: strings.TrimSpace(v.field("name")), EnvVar: strings.TrimSpace(v.field("env_var")), Target: strings.Join(v.r.PostForm["target"], ","),
	}
}

func setSecret(v *visit) error {
	secret := postedSecret(v)
	if secret.Target == "" { // To the operation that means the default, which is not what no tick says.
		return api.Errorf(api.CodeInvalidInput, "Nothing would get this secret.").Then("Tick at least one box, and paste the value again.")
	}
	// A browser sends every line end of a text area as CRLF, whatever was pasted.
	value := strings.ReplaceAll(v.field("value"), "\r\n", "\n")
	change, err := ask(v, api.SetSecret, api.SetSecretInput{AppRef: v.appRef(), Name: secret.Name, EnvVar: secret.EnvVar, Target: secret.Target, Value: value})
	if err != nil {
		return err
	}
	if change.URL != "" {
		return api.Errorf(api.CodeInvalidInput, "A new secret needs a value.").Then("Paste it and save again.")
	}
	return v.done("Saved " + change.Name + ". " + change.Note)
}

func removeSecret(v *visit) error {
	return act(v, api.RemoveSecret, api.SecretRef{AppRef: v.appRef(), Name: v.field("name")}, "The secret is removed.")
}
