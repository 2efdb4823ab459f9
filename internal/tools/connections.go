package tools

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/remote"
)

func connectionTools() []Tool {
	return []Tool{
		Define("connect_app", Adds, "Ask to call another app's capability. Approved at once if open, else pending until an admin approves. Repeat to see the status.",
			method(Env.ConnectApp)),
		operation(api.ListConnections, ""),
		operation(api.ListRoutines, ""),
		Define("run_routine", CallsApp, "Run one of the live app's routines now.", onApp((*remote.Target).RunRoutine)),
	}
}
