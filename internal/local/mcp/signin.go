package mcp

import (
	"context"

	"github.com/ghosty/ghosty/internal/local/workflow"
)

// placeArgs is embedded in the input of a tool that may choose a server and a workspace.
type placeArgs struct {
	Server  string `json:"server,omitempty" jsonschema:"The console's address."`
	Company string `json:"company,omitempty" jsonschema:"Workspace name."`
}

func (a placeArgs) choose(env workflow.Env) workflow.Env {
	env.Server, env.Workspace = a.Server, a.Company
	return env
}

func (s *server) signInTools() []tool {
	type signInArgs struct {
		placeArgs
		dirArgs
	}
	type started struct {
		workflow.SignInRequest
		Next string `json:"next"`
	}
	return []tool{
		define("sign_in", adds, "Start signing in. Returns a link and a code to show the person, and finishes by itself once they approve.",
			func(ctx context.Context, env workflow.Env, in signInArgs) (started, error) {
				request, err := in.choose(env).StartSignIn(ctx)
				if err == nil {
					go workflow.FinishSignIn(s.life)
				}
				return started{request, "Show the person the url and the user_code. Once they have approved, carry on: whoami confirms it."}, err
			}),
		define("whoami", reads, "Who is signed in, to which workspace, and which apps they own.",
			func(ctx context.Context, env workflow.Env, _ dirArgs) (workflow.Identity, error) {
				return env.Whoami(ctx)
			}),
		define("preflight", reads, "Check git, Node, the server, the sign-in and the folder. Each failed check has its fix.",
			func(ctx context.Context, env workflow.Env, _ dirArgs) (workflow.Readiness, error) {
				return env.Preflight(ctx)
			}),
	}
}
