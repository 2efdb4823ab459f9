package app

import (
	"cmp"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

func ShowSecrets(r *page.Request) error {
	list, err := page.Call(r, api.ListSecrets, r.AppRef())
	if err != nil {
		return err
	}
	// An assistant that must not see a value sends its person here, with the rest in the link.
	draft := api.Secret{Name: r.Query("name"), EnvVar: r.Query("env_var"), Target: cmp.Or(r.Query("target"), api.TargetLive)}
	if r.Failed("set") {
		draft = postedSecret(r)
	}
	return r.Render(secretsPage(r, list.Secrets, draft))
}

func postedSecret(r *page.Request) api.Secret {
	return api.Secret{
		Name: strings.TrimSpace(r.Field("name")), EnvVar: strings.TrimSpace(r.Field("env_var")), Target: strings.Join(r.HTTP.PostForm["target"], ","),
	}
}

func SetSecret(r *page.Request) error {
	secret := postedSecret(r)
	if secret.Target == "" { // To the operation that means the default, which is not what no tick says.
		return api.Errorf(api.CodeInvalidInput, "Nothing would get this secret.").Then("Tick at least one box, and paste the value again.")
	}
	// A browser sends every line end of a text area as CRLF, whatever was pasted.
	value := strings.ReplaceAll(r.Field("value"), "\r\n", "\n")
	change, err := page.Call(r, api.SetSecret, api.SetSecretInput{AppRef: r.AppRef(), Name: secret.Name, EnvVar: secret.EnvVar, Target: secret.Target, Value: value})
	if err != nil {
		return err
	}
	if change.URL != "" {
		return api.Errorf(api.CodeInvalidInput, "A new secret needs a value.").Then("Paste it and save again.")
	}
	return r.Reload("Saved " + change.Name + ". " + change.Note)
}

func RemoveSecret(r *page.Request) error {
	return page.Submit(r, api.RemoveSecret, api.SecretRef{AppRef: r.AppRef(), Name: r.Field("name")}, "The secret is removed.")
}
