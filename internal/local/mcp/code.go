package mcp

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/codesync"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/templates"
	"github.com/ghosty/ghosty/internal/tools"
)

func codeTools() []tools.Tool {
	type initialized struct {
		workflow.Initialized
		Next string `json:"next"`
	}
	type cloneArgs struct {
		App string `json:"app"`
		Dir string `json:"dir,omitempty" jsonschema:"A new or empty folder. Default: the app's name."`
	}
	type cloned struct {
		workflow.Cloned
		Next string `json:"next"`
	}
	type importArgs struct {
		workflow.ImportInput
		tools.AppArgs
	}
	return []tools.Tool{
		tools.Define("update_guide", tools.Adds, "Refresh Ghosty's part of the folder's AGENTS.md.",
			func(ctx context.Context, env computer, _ tools.DirArgs) (templates.GuideUpdate, error) {
				return env.UpdateGuide(ctx)
			}),
		tools.Define("init_app", tools.Adds, "Scaffold a new app. Fills the folder if it is empty, else makes a subfolder. Overwrites nothing.",
			func(ctx context.Context, env computer, in workflow.InitInput) (initialized, error) {
				if err := checkDestination(env.Env, in.Dir); err != nil {
					return initialized{}, err
				}
				made, err := env.Init(ctx, in)
				return initialized{made, firstSteps(made.Dir)}, err
			}),
		tools.Define("clone_app", tools.Adds, "Get an existing app's code onto this computer.",
			func(ctx context.Context, env computer, in cloneArgs) (cloned, error) {
				if err := checkDestination(env.Env, in.Dir); err != nil {
					return cloned{}, err
				}
				env.Env.App = in.App
				got, err := env.Clone(ctx, in.Dir)
				return cloned{got, firstSteps(got.Dir)}, err
			}),
		tools.Define("pull_app", tools.Adds, "Merge what others shipped into the folder, keeping local edits. Use on FOLDER_BEHIND, then resolve any conflicts it lists.",
			func(ctx context.Context, env computer, _ tools.AppArgs) (codesync.Pulled, error) {
				return env.Pull(ctx)
			}),
		tools.Define("import_secrets", tools.Replaces, "Store a .env file's variables as secrets, each with the target it needs. Do not read the file: no value passes through you.",
			func(ctx context.Context, env computer, in importArgs) (workflow.Imported, error) {
				return env.ImportSecrets(ctx, in.ImportInput)
			}),
	}
}

func firstSteps(dir string) string {
	return fmt.Sprintf("Read the folder's AGENTS.md, edit the code, then call deploy_app. Pass dir %q to tools about this app.", dir)
}

// checkDestination keeps new folders out of the top of the disk, where some assistants start their servers.
func checkDestination(env workflow.Env, dir string) error {
	if path, err := env.Path(""); err == nil && path == filepath.Dir(path) && !filepath.IsAbs(dir) && !strings.HasPrefix(dir, "~/") {
		return api.Errorf(api.CodeInvalidInput, "Ghosty cannot tell which folder you are working in.").Then("Call again with dir, as an absolute path.")
	}
	return nil
}
