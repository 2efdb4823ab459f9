package cli

import (
	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/terminal"
)

func versionCommand(term *terminal.Terminal) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Show this program's version", Example: "  ghosty version", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			showVersion(term)
			return nil
		},
	}
}

func showVersion(term *terminal.Terminal) {
	term.Result(map[string]string{"version": api.Version}, func() { term.Printf("ghosty version %s", api.Version) })
}
