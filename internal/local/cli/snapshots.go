package cli

import (
	"context"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func snapshotsCommand(term *terminal.Terminal) *cobra.Command {
	var restore api.RestoreInput
	return parent("snapshots", "List, take and restore copies of the live database",
		command[api.SnapshotList]{
			Use: "list", Aliases: []string{"ls"}, Short: "List the snapshots, newest first", Example: "  ghosty snapshots list",
			Run: operation(api.ListSnapshots, &api.AppRef{}),
			Show: func(all api.SnapshotList) {
				const none = "This app has no snapshots. One is taken of its database each day, and before each migration."
				list(term, all.Snapshots, none, []string{"SNAPSHOT", "TAKEN", "WHY", "SIZE"}, func(s api.Snapshot) []string {
					return []string{s.ID, terminal.When(s.CreatedAt), strings.ReplaceAll(string(s.Reason), "_", " "), humanize.Bytes(uint64(s.Bytes))}
				})
			},
		}.build(term),
		command[api.Snapshot]{
			Use: "take", Short: "Take a snapshot now", Example: "  ghosty snapshots take",
			Run:  operation(api.TakeSnapshot, &api.AppRef{}),
			Show: func(snapshot api.Snapshot) { term.Printf("Took the snapshot %s.", snapshot.ID) },
		}.build(term),
		command[api.Restored]{
			Use: "restore SNAPSHOT_ID --confirm APP", Short: "Replace the live database with a snapshot", Args: takes(1, 1),
			Long:    "Replace the live database with a snapshot. What it held until then becomes a snapshot too. Only the app's owner or an admin can do this.",
			Example: "  ghosty snapshots restore snap-k3v9x2mqp7rt4wza --confirm expense-tracker",
			Flags: func(flags *pflag.FlagSet) {
				flags.StringVar(&restore.Confirm, "confirm", "", "the `APP`'s name, as a confirmation")
			},
			Run: func(ctx context.Context, env workflow.Env, args []string) (_ api.Restored, err error) {
				if restore.SnapshotID = args[0]; restore.Confirm == "" && term.CanPrompt() {
					if restore.Confirm, err = term.Ask(ctx, "This replaces the live database. Type the app's name to confirm:"); err != nil {
						return api.Restored{}, err
					}
				}
				return workflow.Call(ctx, env, api.RestoreSnapshot, restore)
			},
			Show: func(restored api.Restored) {
				advise(term, restored.Note)
				if restored.UndoID != "" {
					term.Printf("To undo this, restore %s.", restored.UndoID)
				}
			},
		}.build(term),
		command[workflow.Saved]{
			Use: "download SNAPSHOT_ID FILE", Short: "Save a snapshot on this computer", Args: takes(2, 2),
			Long:    "Save a snapshot: a SQLite database, or an archive for pg_restore. A place that a deploy would ship is refused.",
			Example: "  ghosty snapshots download snap-k3v9x2mqp7rt4wza ~/expenses.db",
			Run: func(ctx context.Context, env workflow.Env, args []string) (workflow.Saved, error) {
				return workflow.Save(ctx, env, api.DownloadSnapshot, api.SnapshotRef{SnapshotID: args[0]}, args[1])
			},
			Show: showSaved(term),
		}.build(term),
	)
}
