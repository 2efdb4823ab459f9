package workflow

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/envvar"
	"github.com/ghosty/ghosty/internal/local/codesync"
	"github.com/ghosty/ghosty/internal/local/dotenv"
	"github.com/ghosty/ghosty/internal/terminal"
)

// CodeVariablesLeftBehind is a variable that the code reads, and that only a file on this computer holds.
const CodeVariablesLeftBehind api.Code = "VARIABLES_LEFT_BEHIND"

// envFiles hold values that a deployed app may need, the weaker first.
var envFiles = []string{".env", ".env.local", ".env.production", ".env.production.local"}

// usesIn tells how the code that would ship uses some variables.
func usesIn(ctx context.Context, dir string, config appconfig.Config, names []string) (map[string]envvar.Use, error) {
	code, err := codesync.Shipped(ctx, dir)
	if err != nil {
		return nil, err
	}
	plan, _ := buildplan.Detect(code, config) // Code that cannot be built still reads its variables.
	return envvar.Find(code, plan, names), nil
}

func isLocalAddress(value string) bool {
	return regexp.MustCompile(`(?i)(^|//|@)(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])([:/]|$)`).MatchString(value)
}

// whyNotSent says why a variable of an env file is not for the deployed app. It is empty for one that is.
func whyNotSent(config appconfig.Config, name, value string) string {
	ownAddress := []string{"HOST", "HOSTNAME", "ORIGIN", "AUTH_URL", "NEXTAUTH_URL", "BETTER_AUTH_URL"}
	_, plain := config.Env[name]
	switch {
	case value == "":
		return "it is empty"
	case appconfig.CheckVariable(name) != nil:
		return "an app cannot set that name"
	case name == "NODE_ENV", name == "FLASK_DEBUG", name == "FLASK_ENV", slices.Contains(ownAddress, name) && isLocalAddress(value):
		return "its value is for this computer"
	case config.Database != "" && (name == "DATABASE_URL" || name == "DATABASE_PATH"):
		return "Ghosty sets it for the app's own database"
	case plain:
		return `"env" in ` + appconfig.FileName + " sets it"
	}
	return ""
}

// leftBehind is what a deploy would go without.
type leftBehind struct {
	warnings []api.Warning
	// fatal is set if the app's pages cannot work without some of it.
	fatal *api.Diagnosis
}

// findLeftBehind names each variable that the code reads and only an env file holds. Stored lists the app's secrets,
// and is called only if an env file has a variable.
func findLeftBehind(ctx context.Context, dir string, config appconfig.Config, stored func() []api.Secret) (left leftBehind) {
	holder := map[string]string{}
	for _, name := range envFiles {
		inner, _ := fs.Glob(os.DirFS(dir), "*/"+name)
		for _, file := range append(inner, name) {
			variables := map[string]string{}
			if err := dotenv.Read(filepath.Join(dir, file), variables, func(name, _ string) string { return name }); err != nil {
				failure := terminal.Explain(err)
				left.warnings = append(left.warnings, api.Warning{Code: "ENV_FILE_UNREADABLE", Text: failure.Message + " The app may need variables from it.", Next: failure.Next})
			}
			for variable, value := range variables {
				if whyNotSent(config, variable, value) == "" {
					holder[variable] = file
				}
			}
		}
	}
	if len(holder) == 0 {
		return left
	}
	withheld := map[string]api.Secret{}
	for _, secret := range stored() {
		if envvar.Bundled(secret.EnvVar) && !strings.Contains(secret.Target, api.TargetBuild) {
			withheld[secret.EnvVar] = secret
		} else if secret.Target != api.TargetPreview {
			delete(holder, secret.EnvVar)
		}
	}
	if len(holder) == 0 {
		return left
	}
	names := slices.Sorted(maps.Keys(holder))
	uses, _ := usesIn(ctx, dir, config, names) // A folder that cannot be read stops a deploy, which says so.

	for _, file := range slices.Compact(slices.Sorted(maps.Values(holder))) {
		read := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return holder[name] != file || uses[name].File == "" })
		if len(read) == 0 {
			continue
		}
		warning := api.Warning{
			Code: CodeVariablesLeftBehind,
			Text: fmt.Sprintf("The code reads %s from %s, which stays on this computer.", strings.Join(read, ", "), file),
			Next: fmt.Sprintf("Run `ghosty secrets import %s --only %s` in the app's folder (or call import_secrets), which sends the values without showing them.", ShellWord(file), strings.Join(read, ",")),
		}
		if public := publicOf(read, uses); public != "" {
			warning.Next += " " + public
		}
		for _, name := range read {
			if secret, found := withheld[name]; found {
				warning.Text += fmt.Sprintf(" %s is stored for %s, but not for the build.", name, secret.Target)
			}
			if use := uses[name]; use.Required {
				left.fatal = cmp.Or(left.fatal, &api.Diagnosis{Verdict: api.VerdictMissingSecret, Notice: api.EvidenceNotice})
				left.fatal.Evidence = append(left.fatal.Evidence, api.Evidence{File: use.File, Line: use.Line, Text: name})
			}
		}
		left.warnings = append(left.warnings, warning)
	}
	left.explain()
	return left
}

// explain puts a fatal lack into words.
func (l leftBehind) explain() {
	if l.fatal == nil {
		return
	}
	var names []string
	for _, evidence := range l.fatal.Evidence {
		names = append(names, evidence.Text)
	}
	l.fatal.Explanation = fmt.Sprintf("The app's pages cannot work without %s, which the build would not get: env files stay on this computer.", strings.Join(names, ", "))
	for _, warning := range l.warnings {
		if warning.Code == CodeVariablesLeftBehind {
			l.fatal.Steps = append(l.fatal.Steps, warning.Next)
		}
	}
	l.fatal.Steps = append(l.fatal.Steps,
		fmt.Sprintf(`To go without one, or to give it another value, set it in %s instead, as in "env": {%q: ""}.`, appconfig.FileName, names[0]), api.StepDeployAgain)
}

// refusal stops a deploy whose pages would not work. It is nil for any other.
func (l leftBehind) refusal() error {
	if l.fatal == nil {
		return nil
	}
	return &api.Error{Code: api.CodeDeployFailed, Message: "Nothing was deployed. " + l.fatal.Explanation, Next: l.fatal.Steps[0], Diagnosis: l.fatal, Warnings: l.warnings}
}

// publicOf says which of some variables every visitor could read, if any.
func publicOf(names []string, uses map[string]envvar.Use) string {
	public := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !uses[name].Public })
	if len(public) == 0 {
		return ""
	}
	return fmt.Sprintf("The build puts %s in the bundle, visible to anyone who can open the app.", strings.Join(public, ", "))
}

// leftBehind is findLeftBehind for the target's folder. If the server cannot say what is stored, nothing is fatal.
func (t *Target) leftBehind(ctx context.Context) leftBehind {
	var err error
	left := findLeftBehind(ctx, t.Folder.Dir, t.here.config, func() []api.Secret {
		var list api.SecretList
		list, err = On(ctx, t, api.ListSecrets, api.AppRef{})
		return list.Secrets
	})
	if err != nil && api.CodeOf(err) != api.CodeAppNotFound {
		left.fatal = nil
	}
	return left
}

// storedSecrets lists the secrets of a linked folder's app, for a flow that needs no server and so waits little for one.
func (e Env) storedSecrets(ctx context.Context, here location) []api.Secret {
	if here.link == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	list, _ := Call(ctx, e, api.ListSecrets, api.AppRef{})
	return list.Secrets
}
