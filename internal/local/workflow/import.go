package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/envvar"
	"github.com/ghosty/ghosty/internal/local/dotenv"
	"github.com/ghosty/ghosty/internal/remote"
	"github.com/ghosty/ghosty/internal/terminal"
)

// ImportInput names an env file, and which of its variables to store.
type ImportInput struct {
	File string `json:"file" jsonschema:"Such as .env."`
	Only string `json:"only,omitempty" jsonschema:"Names, separated by commas. Default: all."`
}

// Imported is the secrets that an env file's variables became.
type Imported struct {
	Secrets  []api.Secret     `json:"secrets"`
	Warnings []api.Warning    `json:"warnings"`
	DeployID string           `json:"deploy_id,omitempty"`
	Status   api.DeployStatus `json:"status,omitempty"`
	Note     string           `json:"note,omitempty"`
	Next     string           `json:"next,omitempty"`
}

// ImportSecrets stores the variables of an env file as secrets, each for the stages that read it. No value is returned.
func (e Env) ImportSecrets(ctx context.Context, in ImportInput) (Imported, error) {
	t, err := e.FolderTarget(ctx)
	if err != nil {
		return Imported{}, err
	}
	if t.here.problem != nil {
		return Imported{}, t.here.problem
	}
	values, names, err := e.readImport(in)
	if err != nil {
		return Imported{}, err
	}
	uses, err := usesIn(ctx, t.Folder.Dir, t.here.config, names)
	if err != nil {
		return Imported{}, err
	}

	var request api.ImportSecretsInput
	var skipped, local []string
	for _, name := range names {
		why := whyNotSent(t.here.config, name, values[name])
		if why == "" && strings.Contains(values[name], unresolved) {
			why = "it refers to a variable that the file does not set"
		}
		if why != "" {
			skipped = append(skipped, name+" ("+why+")")
			continue
		}
		if err := remote.CheckSecret(values[name]); err != nil {
			failure := terminal.Explain(err)
			failure.Message = "Nothing was imported, because of " + name + ". " + failure.Message
			return Imported{}, failure
		}
		if isLocalAddress(values[name]) {
			local = append(local, name)
		}
		request.Names = append(request.Names, name)
		request.Secrets = append(request.Secrets, api.ImportedValue{Value: values[name], Target: uses[name].Target()})
	}
	if len(request.Names) == 0 {
		return Imported{}, api.Errorf(api.CodeInvalidInput, "Nothing was imported. Left out: %s.", strings.Join(skipped, ", ")).
			Then("If the app does need one of them, store it with `ghosty secrets set NAME`.")
	}
	stored, err := Provisioned(ctx, e, t, func() (api.ImportedSecrets, error) { return On(ctx, t, api.ImportSecrets, request) })
	if err != nil {
		return Imported{}, err
	}

	warnings := []api.Warning{}
	warn := func(code api.Code, names []string, text, next string) {
		if len(names) > 0 {
			warnings = append(warnings, api.Warning{Code: code, Text: fmt.Sprintf(text, strings.Join(names, ", ")), Next: next})
		}
	}
	if public := publicOf(request.Names, uses); public != "" {
		warnings = append(warnings, api.Warning{Code: "VISIBLE_IN_BUNDLE", Text: public, Next: "If one must stay private, remove it with `ghosty secrets rm NAME` before deploying, and use it on a server instead."})
	}
	warn("NOT_IMPORTED", skipped, "Left out: %s.", "If the app does need one of them, store it with `ghosty secrets set NAME`.")
	warn("LOCAL_ADDRESS", local, "The value of %s is an address on this computer, which the deployed app and its visitors cannot reach.", "Store the public address with `ghosty secrets set NAME`.")
	warn("SECRET_REPLACED", stored.Replaced, "The file's value took the place of the stored one for %s.", "If that was a different key, store it again with `ghosty secrets set NAME`.")
	restart, err := t.AwaitRestart(ctx, api.SecretChange{DeployID: stored.DeployID, Note: stored.Note}, "stored")
	if err != nil {
		failure := terminal.Explain(err)
		failure.Warnings = warnings
		return Imported{}, failure
	}
	return Imported{Secrets: stored.Secrets, Warnings: warnings, DeployID: restart.DeployID, Status: restart.Status, Note: restart.Note, Next: restart.Next}, nil
}

// unresolved stands in a value for a variable that the file does not set. This computer's own are never sent.
const unresolved = "\x00unresolved"

// readImport returns a file's variables, and the sorted names of those that were asked for.
func (e Env) readImport(in ImportInput) (values map[string]string, names []string, err error) {
	path, err := e.Path(in.File)
	if err != nil {
		return nil, nil, err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil, api.Errorf(api.CodeInvalidInput, "There is no such file, so nothing was imported.").Then("Give the path of an env file, such as .env.")
	}
	values = map[string]string{}
	if err := dotenv.Read(path, values, func(_, fallback string) string { return cmp.Or(fallback, unresolved) }); err != nil {
		return nil, nil, err
	}
	if len(values) == 0 {
		return nil, nil, api.Errorf(api.CodeInvalidInput, "%s has no variables.", in.File).Then("Write each variable as NAME=value.")
	}
	all := slices.Sorted(maps.Keys(values))
	names = strings.FieldsFunc(in.Only, func(r rune) bool { return r == ',' || r == ' ' })
	for i, name := range names {
		if _, found := values[name]; !found {
			return nil, nil, api.Errorf(api.CodeInvalidInput, "Name number %d of those asked for is not in %s, so nothing was imported.", i+1, in.File).Then("Choose among %s.", strings.Join(all, ", "))
		}
	}
	if len(names) == 0 {
		return values, all, nil
	}
	return values, slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// defaultTarget adds the build to the target of a new secret that the folder's build reads, and tells if that makes it
// public. For any other secret it is empty.
func (t *Target) defaultTarget(ctx context.Context, in api.SetSecretInput) (target string, public bool) {
	if t.Folder == nil {
		return "", false
	}
	variable := cmp.Or(in.EnvVar, api.DefaultVariable(in.Name))
	uses, _ := usesIn(ctx, t.Folder.Dir, t.here.config, []string{variable})
	if !uses[variable].Build {
		return "", false
	}
	list, err := On(ctx, t, api.ListSecrets, api.AppRef{})
	if err != nil && api.CodeOf(err) != api.CodeAppNotFound || slices.ContainsFunc(list.Secrets, func(s api.Secret) bool { return strings.EqualFold(s.Name, in.Name) }) {
		return "", false
	}
	return api.TargetLive + "," + api.TargetBuild, uses[variable].Public && !envvar.Bundled(variable) // The server says so of the others.
}
