package mcp

import (
	"context"

	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/tools"
)

func signInTools(life context.Context) []tools.Tool {
	type signInArgs struct {
		tools.ServerArgs
		tools.DirArgs
	}
	type started struct {
		workflow.SignInRequest
		Next string `json:"next"`
	}
	return []tools.Tool{
		tools.Define("sign_in", tools.Adds, "Start signing in. Returns a link and a code to show the person, and finishes by itself once they approve.",
			func(ctx context.Context, env computer, _ signInArgs) (started, error) {
				request, err := env.StartSignIn(ctx)
				if err == nil {
					go workflow.FinishSignIn(life)
				}
				return started{request, "Show the person the url and the user_code. Once they have approved, carry on: whoami confirms it."}, err
			}),
		tools.Define("preflight", tools.Reads, "Check git, Node, the server, the sign-in and the folder. Each failed check has its fix.",
			func(ctx context.Context, env computer, _ tools.DirArgs) (workflow.Readiness, error) {
				return env.Preflight(ctx)
			}),
	}
}
