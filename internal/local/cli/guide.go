package cli

import (
	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/templates"
	"github.com/ghosty/ghosty/internal/terminal"
)

func guideCommand(term *terminal.Terminal) *cobra.Command {
	cmd := command[api.Guide]{
		Use: "guide", Short: "Print the server's current guide for assistants", Scope: onWorkspace, Example: "  ghosty guide",
		Run:  operation(api.GetGuide, &api.None{}),
		Show: func(guide api.Guide) { term.Printf("%s", guide.Text) },
	}.build(term)
	cmd.AddCommand(command[templates.GuideUpdate]{
		Use: "update", Short: "Refresh Ghosty's part of this folder's AGENTS.md", Scope: onWorkspace, Example: "  ghosty guide update",
		Run: flow(workflow.Env.UpdateGuide),
		Show: func(update templates.GuideUpdate) {
			if update.Changed {
				term.Printf("Updated %s. The old one is kept as %s.", update.File, update.Before)
			} else {
				term.Printf("%s is up to date.", update.File)
			}
		},
	}.build(term))
	return cmd
}
