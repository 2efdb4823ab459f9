package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/remote"
	"github.com/ghosty/ghosty/internal/terminal"
)

func undeleteCommand(term *terminal.Terminal) *cobra.Command {
	var as string
	return command[api.UndeletedApp]{
		Use: "undelete APP", Short: "Bring back an app deleted in the last 7 days", Scope: onWorkspace, Args: takes(1, 1),
		Long:    "Bring back an app's code, data, files and address. It is private until it is deployed again, and its secrets must be set again.",
		Example: "  ghosty undelete old-survey\n  ghosty undelete old-survey --as survey-2025",
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&as, "as", "", "a new `NAME`, if another app has taken its own")
		},
		Run: func(ctx context.Context, env workflow.Env, args []string) (api.UndeletedApp, error) {
			env.App = args[0]
			return workflow.Do(ctx, env, (*remote.Target).Undelete, as)
		},
		Show: func(back api.UndeletedApp) {
			term.Printf("%s is back, at %s", back.App, back.URL)
			advise(term, back.Notes...)
		},
	}.build(term)
}

func deletedCommand(term *terminal.Terminal) *cobra.Command {
	return command[api.DeletedAppList]{
		Use: "deleted", Short: "List deleted apps", Scope: onWorkspace,
		Long:    "List the deleted apps that you could work on. Once another app has the name, clone, snapshots and undelete take the id in its place.",
		Example: "  ghosty deleted",
		Run:     operation(api.ListDeletedApps, &api.None{}),
		Show: func(deleted api.DeletedAppList) {
			list(term, deleted.Apps, "No app that you could work on has been deleted.", []string{"APP", "ID", "DELETED", "DATA KEPT UNTIL"}, func(app api.DeletedAppEntry) []string {
				return []string{app.Name, app.ID, terminal.When(app.DeletedAt), app.KeptUntil.Local().Format("2006-01-02 15:04")}
			})
		},
	}.build(term)
}
