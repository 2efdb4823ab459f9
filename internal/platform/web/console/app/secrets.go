package app

import (
	"cmp"
	"slices"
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
	list, err := page.Call(r, api.ListSecrets, r.AppRef())
	if err != nil {
		return err
	}
	exists := slices.ContainsFunc(list.Secrets, func(stored api.Secret) bool { return strings.EqualFold(stored.Name, secret.Name) })
	if exists && secret.Target == api.TargetLive && !strings.EqualFold(r.Query("name"), secret.Name) {
		secret.Target = "" // The ticks are those of the empty form, not this secret's own.
	}
	// A browser sends every line end of a text area as CRLF, whatever was pasted.
	value := strings.ReplaceAll(r.Field("value"), "\r\n", "\n")
	change, err := page.Call(r, api.SetSecret, api.SetSecretInput{AppRef: r.AppRef(), Name: secret.Name, EnvVar: secret.EnvVar, Target: secret.Target, Value: value})
	if err != nil {
		return err
	}
	if change.URL != "" && exists {
		return r.Reload("Nothing was different, so " + change.Name + " stays as it is.")
	} else if change.URL != "" {
		return api.Errorf(api.CodeInvalidInput, "A new secret needs a value.").Then("Paste it and save again.")
	}
	return reportChange(r, "Saved "+change.Name+", for "+strings.ReplaceAll(change.Target, ",", ", ")+".", change)
}

func RemoveSecret(r *page.Request) error {
	change, err := page.Call(r, api.RemoveSecret, api.SecretRef{AppRef: r.AppRef(), Name: r.Field("name")})
	if err != nil {
		return err
	}
	return reportChange(r, "The secret is removed.", change)
}

// reportChange says whether the live app has a change of its secrets.
func reportChange(r *page.Request, done string, change api.SecretChange) error {
	restart, err := awaitRestart(r, change.DeployID)
	if err != nil {
		return err
	}
	var caveats []string
	switch {
	case restart.WentLive:
		done += " The app has restarted with the change."
	case restart.Status == api.Failed:
		caveats = append(caveats, "But the app did not start with the change, so it still uses the old value, if it had one.")
	case restart.ID != "":
		caveats = append(caveats, "The app has not restarted with the change yet, and uses the old value until it has. Deploys shows how that goes.")
	}
	for _, warning := range change.Warnings {
		caveats = append(caveats, warning.Text)
	}
	r.Warn(strings.Join(caveats, " "))
	return r.Reload(done + " " + change.Note)
}
