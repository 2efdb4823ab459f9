package mcp

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
)

func secretTools() []tool {
	type listArgs struct {
		cursorArgs
		appArgs
	}
	type importArgs struct {
		workflow.ImportInput
		appArgs
	}
	return []tool{
		define("set_secret", replaces, "Store a secret, bind it to an environment variable, and restart the live app with it.", method(workflow.Env.SetSecret)),
		define("import_secrets", replaces, "Store a .env file's variables as secrets, each with the target it needs. Do not read the file: no value passes through you.",
			func(ctx context.Context, env workflow.Env, in importArgs) (workflow.Imported, error) {
				return env.ImportSecrets(ctx, in.ImportInput)
			}),
		define("list_secrets", reads, "The app's secrets: names and variables, never values.",
			func(ctx context.Context, env workflow.Env, in listArgs) (map[string]any, error) {
				all, err := workflow.Call(ctx, env, api.ListSecrets, api.AppRef{})
				return pageByName("secrets", all.Secrets, func(secret api.Secret) string { return secret.Name }, in.Cursor), err
			}),
		define("remove_secret", replaces, "Remove a secret, and restart the live app without it.", method(workflow.Env.RemoveSecret)),
	}
}
