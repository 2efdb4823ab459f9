package mcp

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
)

func connectionTools() []tool {
	return []tool{
		define("connect_app", adds, "Ask to call another app's capability. Approved at once if open, else pending until an admin approves. Repeat to see the status.",
			method(workflow.Env.ConnectApp)),
		operation(api.ListConnections, ""),
		operation(api.ListRoutines, ""),
		define("run_routine", callsApp, "Run one of the live app's routines now.", method(workflow.Env.RunRoutine)),
	}
}
