package main

import (
	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/terminal"
)

// dataTaskCommand is how the platform runs itself inside a sandbox, to work on a database.
func dataTaskCommand(term *terminal.Terminal) *cobra.Command {
	return &cobra.Command{
		Use: task.Command, Short: "Work on a database, for the platform", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return task.Run(cmd.Context(), term.In, term.Out) },
	}
}
