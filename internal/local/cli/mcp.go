package cli

import (
	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/internal/local/mcp"
	"github.com/ghosty/ghosty/internal/terminal"
)

func mcpCommand(term *terminal.Terminal) *cobra.Command {
	var options mcp.Options
	cmd := &cobra.Command{
		Use: "mcp", Short: "Give a coding assistant Ghosty's tools", Args: takes(0, 0),
		Long:    "Serve Ghosty's tools over standard input and output, with this computer's sign-in. An assistant starts this command itself.",
		Example: "  claude mcp add ghosty -- ghosty mcp\n  codex mcp add ghosty -- ghosty mcp",
		RunE: func(cmd *cobra.Command, _ []string) error {
			term.JSON = false // Standard output is the protocol's, even for a failure.
			if term.Typed() {
				term.Notef("This command is for an assistant to start: `ghosty mcp --help` shows how to register it. Press Ctrl-C to stop.")
			}
			return mcp.Serve(cmd.Context(), term.In, term.Out, options)
		},
	}
	cmd.Flags().DurationVar(&options.Wait, "wait", 0, "how long a tool waits for a deploy before it returns its id (default 50s, or 280s for Codex)")
	return cmd
}
