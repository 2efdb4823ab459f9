package workflow

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/folder"
)

func TestAFolderNeverActsOnAnotherApp(t *testing.T) {
	config := func(text string) func(*testing.T, *Env) {
		return func(_ *testing.T, env *Env) {
			os.WriteFile(filepath.Join(env.Dir, "app.config.json"), []byte(text), 0o644)
		}
	}
	for name, c := range map[string]struct {
		change func(*testing.T, *Env)
		code   api.Code
		says   string
	}{
		"renamed copy":    {config(`{"name": "other"}`), api.CodeConfigInvalid, `back to "notes"`},
		"moved copy":      {config(`{"name": "notes", "workspace": "other"}`), api.CodeWrongWorkspace, `back to "demo"`},
		"other app":       {func(_ *testing.T, env *Env) { env.App = "other" }, api.CodeNotAnAppFolder, `not of "other"`},
		"other workspace": {func(_ *testing.T, env *Env) { env.Workspace = "other" }, api.CodeWrongWorkspace, "Leave out --company"},
		"damaged link": {
			func(_ *testing.T, env *Env) {
				os.WriteFile(filepath.Join(env.Dir, ".ghosty", "link.json"), []byte("{"), 0o644)
			},
			api.CodeConfigInvalid, "damaged",
		},
		"token alone": {func(t *testing.T, _ *Env) { t.Setenv("GHOSTY_TOKEN", "ci") }, api.CodeNotSignedIn, "GHOSTY_SERVER is not"},
		"other server's token": {func(t *testing.T, _ *Env) {
			t.Setenv("GHOSTY_TOKEN", "ci")
			t.Setenv("GHOSTY_SERVER", signInTo(t, "demo").url)
		}, api.CodeWrongWorkspace, "another workspace or server"},
	} {
		t.Run(name, func(t *testing.T) {
			env, server := linkedApp(t)
			c.change(t, &env)
			_, err := env.Deploy(t.Context(), api.DeployInput{})
			wantFailure(t, err, c.code, c.says)
			if server.calls(api.DeployApp.Spec) != nil {
				t.Error("the folder was sent")
			}
		})
	}
}

func TestTwoWorkspacesOfOneNameAreNotGuessedBetween(t *testing.T) {
	env := newComputer(t, map[string]string{"app.config.json": `{"name": "notes", "workspace": "demo"}`})
	first, second := signInTo(t, "demo"), signInTo(t, "demo")
	_, err := env.Provision(t.Context())
	wantFailure(t, err, api.CodeWrongWorkspace, first.url, second.url)
}

func TestAnAppThatTwoWorkspacesHaveIsNotDeleted(t *testing.T) {
	env := newComputer(t, nil)
	env.App = "notes"
	for _, workspace := range []string{"demo", "finance"} {
		signInTo(t, workspace).on(api.GetAppState.Spec, notes)
	}
	_, err := env.Delete(t.Context(), "notes")
	wantFailure(t, err, api.CodeWrongWorkspace, "nothing was deleted")
}

func TestTheFolderOfADeletedAppDoesNotJoinItsSuccessor(t *testing.T) {
	env, server := linkedApp(t)
	server.on(api.SetSecret.Spec, refusal(api.CodeAppNotFound))
	server.on(api.CreateApp.Spec, refusal(api.CodeNameTaken))
	_, err := env.SetSecret(t.Context(), api.SetSecretInput{Name: "KEY", Value: "value"})
	wantFailure(t, err, api.CodeAppNotFound, "a different app has that name")
	if calls := server.calls(api.SetSecret.Spec); len(calls) != 1 {
		t.Errorf("the secret was sent %d times", len(calls))
	}
}

func TestANameThatIsSomeoneElsesLeavesTheFolderUnlinked(t *testing.T) {
	env := newComputer(t, map[string]string{"app.config.json": `{"name": "notes"}`})
	server := signInTo(t, "demo")
	server.on(api.CreateApp.Spec, refusal(api.CodeNameTaken))
	server.on(api.ProvisionApp.Spec, refusal(api.CodeNoAccess))
	_, err := env.Provision(t.Context())
	wantFailure(t, err, api.CodeNoAccess, "someone else's")
	if link, _ := (folder.Folder{Dir: env.Dir}).Link(); link != nil {
		t.Errorf("linked to %+v", link)
	}
}

func TestAnAppThatWasMadeStaysLinkedWhenItsProvisionFails(t *testing.T) {
	env := newComputer(t, map[string]string{"app.config.json": `{"name": "notes"}`})
	server := signInTo(t, "demo")
	server.on(api.CreateApp.Spec, notes)
	server.on(api.ProvisionApp.Spec, hangUp{}, notes)
	_, err := env.Provision(t.Context())
	wantFailure(t, err, api.CodeServerUnreachable)
	if _, err := env.Provision(t.Context()); err != nil || len(server.calls(api.CreateApp.Spec)) != 1 {
		t.Errorf("the second try ended with %v, after %d apps were made", err, len(server.calls(api.CreateApp.Spec)))
	}
}

func TestABrokenConfigIsDiagnosedWithoutAServer(t *testing.T) {
	env := newComputer(t, map[string]string{"app.config.json": "{\n\"name\": \"notes\",\n\"memoryMB\": \"much\"\n}"})
	diagnosed, err := env.Diagnose(t.Context(), api.DiagnoseInput{})
	if err != nil || diagnosed.Verdict != api.VerdictConfigInvalid || len(diagnosed.Evidence) != 1 || diagnosed.Evidence[0].Line != 3 {
		t.Errorf("%+v, %v", diagnosed, err)
	}
}

func TestAMigrationThatFailsWritesNoFile(t *testing.T) {
	env := newComputer(t, map[string]string{"app.config.json": `{"name": "notes", "database": "sqlite"}`})
	_, err := env.CreateMigration(t.Context(), "broken", "CREATE TABLE notes (id); CREATE NONSENSE")
	wantFailure(t, err, api.CodeMigrationFailed, "No file was written")
	if files, _ := os.ReadDir(filepath.Join(env.Dir, "migrations")); len(files) > 0 {
		t.Errorf("it wrote %v", files)
	}
	_, err = env.Query(t.Context(), "dev", api.QueryInput{SQL: "SELECT * FROM notes"})
	wantFailure(t, err, api.CodeQueryFailed, "no such table")
}
