package cli

import (
	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func preflightCommand(term *terminal.Terminal) *cobra.Command {
	return command[workflow.Readiness]{
		Use: "preflight", Short: "Check this computer, the server, the sign-in and the folder", Scope: onWorkspace,
		Example: "  ghosty preflight",
		Run:     flow(workflow.Env.Preflight),
		Show: func(readiness workflow.Readiness) {
			var rows [][]string
			for _, check := range readiness.Checks {
				rows = append(rows, terminal.CheckRows(check.OK, check.Name, check.Detail, check.Fix)...)
			}
			term.Table(nil, rows)
		},
	}.build(term)
}
