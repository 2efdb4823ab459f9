package cli

import (
	"context"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func filesCommand(term *terminal.Terminal) *cobra.Command {
	var listing api.ListStoredFilesInput
	var file api.StoredFileRef
	return parent("files", "List, download and upload what the app keeps in file storage",
		command[api.StoredFileList]{
			Use: "list [FOLDER]", Aliases: []string{"ls"}, Short: "List a folder", Args: takes(0, 1), Example: "  ghosty files list receipts",
			Flags: func(flags *pflag.FlagSet) {
				flags.StringVar(&listing.Cursor, "cursor", "", "go on from an earlier result's `NEXT_CURSOR`")
				previewFlag(flags, &listing.Preview)
			},
			Run: operation(api.ListStoredFiles, &listing, &listing.Folder),
			Show: func(page api.StoredFileList) {
				list(term, page.Files, "The folder is empty.", []string{"PATH", "SIZE", "CHANGED"}, func(f api.StoredFile) []string {
					if f.Folder {
						return []string{f.Path + "/", "", terminal.When(f.ModifiedAt)}
					}
					return []string{f.Path, humanize.Bytes(uint64(f.Bytes)), terminal.When(f.ModifiedAt)}
				})
				if page.NextCursor != "" {
					term.Notef("There are more: add --cursor %q.", page.NextCursor)
				}
			},
		}.build(term),
		command[workflow.Saved]{
			Use: "download PATH FILE", Short: "Save one of the app's files on this computer", Args: takes(2, 2),
			Example: "  ghosty files download receipts/42.pdf ~/42.pdf",
			Flags:   func(flags *pflag.FlagSet) { previewFlag(flags, &file.Preview) },
			Run: func(ctx context.Context, env workflow.Env, args []string) (workflow.Saved, error) {
				file.Path = args[0]
				return workflow.Save(ctx, env, api.DownloadStoredFile, file, args[1])
			},
			Show: showSaved(term),
		}.build(term),
		command[api.UploadedFile]{
			Use: "upload FILE PATH", Short: "Put a file of this computer in the app's file storage", Args: takes(2, 2),
			Long:    "The app and its commands find it below GHOSTY_FILES_DIR. A PATH that ends in a slash is a folder.\nA live file of that name is replaced, after a snapshot.",
			Example: "  ghosty files upload ~/customers.csv imports/",
			Flags:   func(flags *pflag.FlagSet) { previewFlag(flags, &file.Preview) },
			Run: func(ctx context.Context, env workflow.Env, args []string) (api.UploadedFile, error) {
				file.Path = args[1]
				return env.Upload(ctx, args[0], file)
			},
			Show: func(uploaded api.UploadedFile) {
				term.Printf("Uploaded $GHOSTY_FILES_DIR/%s (%s).", uploaded.Path, humanize.Bytes(uint64(uploaded.Bytes)))
				if uploaded.SnapshotID != "" {
					term.Printf("It replaced a file, which is in the snapshot %s.", uploaded.SnapshotID)
				} else if uploaded.Replaced {
					term.Printf("It replaced a file.")
				}
			},
		}.build(term),
	)
}

func showSaved(term *terminal.Terminal) func(workflow.Saved) {
	return func(saved workflow.Saved) {
		term.Printf("Saved %s (%s).", saved.File, humanize.Bytes(uint64(saved.Bytes)))
	}
}
