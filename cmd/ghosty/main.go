// Ghosty is the platform, its command line and its MCP server, in one program.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/internal/local/cli"
	"github.com/ghosty/ghosty/internal/terminal"
)

func main() {
	term := terminal.System()
	os.Exit(cli.Run(term, os.Args[1:], commands(term)...))
}

// commands lists those that need more than a builder's side of the program.
func commands(term *terminal.Terminal) []*cobra.Command {
	return []*cobra.Command{
		quickstartCommand(term),
		serverCommand(term),
		acpCommand(term),
		dataTaskCommand(term),
	}
}
