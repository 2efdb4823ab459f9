package mcp

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
)

func connectionTools() []tool {
	type connectArgs struct {
		TargetApp  string `json:"target_app"`
		Capability string `json:"capability" jsonschema:"One that list_apps shows for target_app."`
		appArgs
	}
	type routineArgs struct {
		Name string `json:"name"`
		appArgs
	}
	return []tool{
		define("connect_app", adds, "Ask to call another app's capability. Approved at once if open, else pending until an admin approves. Repeat to see the status.",
			func(ctx context.Context, env workflow.Env, in connectArgs) (api.Connection, error) {
				return env.ConnectApp(ctx, api.ConnectInput{TargetApp: in.TargetApp, Capability: in.Capability})
			}),
		operation(api.ListConnections, ""),
		operation(api.ListRoutines, ""),
		define("run_routine", callsApp, "Run one of the live app's routines now.",
			func(ctx context.Context, env workflow.Env, in routineArgs) (api.RoutineRun, error) {
				return env.RunRoutine(ctx, in.Name)
			}),
	}
}
