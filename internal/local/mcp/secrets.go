package mcp

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
)

func secretTools() []tool {
	type setArgs struct {
		Name   string `json:"name"`
		Value  string `json:"value,omitempty" jsonschema:"Never returned. Omit to get a link where the person types it, or to change only env_var or target."`
		EnvVar string `json:"env_var,omitempty" jsonschema:"Default: the name in capitals."`
		Target string `json:"target,omitempty" jsonschema:"Any of live,preview,build. Default live."`
		appArgs
	}
	type listArgs struct {
		cursorArgs
		appArgs
	}
	type removeArgs struct {
		Name string `json:"name"`
		appArgs
	}
	return []tool{
		define("set_secret", replaces, "Store a secret, bind it to an environment variable, and restart the live app with it.",
			func(ctx context.Context, env workflow.Env, in setArgs) (workflow.SecretOutcome, error) {
				return env.SetSecret(ctx, api.SetSecretInput{Name: in.Name, Value: in.Value, EnvVar: in.EnvVar, Target: in.Target})
			}),
		define("list_secrets", reads, "The app's secrets: names and variables, never values.",
			func(ctx context.Context, env workflow.Env, in listArgs) (map[string]any, error) {
				all, err := workflow.Call(ctx, env, api.ListSecrets, api.AppRef{})
				return pageByName("secrets", all.Secrets, func(secret api.Secret) string { return secret.Name }, in.Cursor), err
			}),
		define("remove_secret", replaces, "Remove a secret, and restart the live app without it.",
			func(ctx context.Context, env workflow.Env, in removeArgs) (workflow.SecretOutcome, error) {
				return env.RemoveSecret(ctx, in.Name)
			}),
	}
}
