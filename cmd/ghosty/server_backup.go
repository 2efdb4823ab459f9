package main

import (
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/internal/platform/server"
	"github.com/ghosty/ghosty/internal/terminal"
)

func scheduleFlags(flags *pflag.FlagSet, config *server.Config) {
	flags.StringVar(&config.BackupTo, "backup-to", "", "back up to this folder or to s3://BUCKET/FOLDER, in place of a destination chosen in the console")
	flags.DurationVar(&config.BackupEvery, "backup-every", server.DefaultBackupEvery, "the time between scheduled backups")
	flags.IntVar(&config.BackupKeep, "backup-keep", server.DefaultBackupKeep, "how many scheduled backups are kept")
	recipientFlag(flags, config)
}

func recipientFlag(flags *pflag.FlagSet, config *server.Config) {
	flags.StringSliceVar(&config.BackupRecipients, "backup-recipient", nil, "encrypt backups to these age public `KEYS`, in place of GHOSTY_BACKUP_PASSPHRASE")
}

func backupCommand(term *terminal.Terminal, config *server.Config) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write an encrypted copy of the whole platform",
		Long: "Copies the store, secrets, repositories, releases, and every app's database and files. The server may be running or not.\n" +
			"The file is encrypted with the passphrase in GHOSTY_BACKUP_PASSPHRASE, or to an age public key.",
		Example: "  ghosty server backup ghosty.backup --data /var/lib/ghosty",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			contents, err := server.Backup(cmd.Context(), *config, args[0])
			if err != nil {
				return err
			}
			info, err := os.Stat(args[0])
			if err != nil {
				return err
			}
			term.Result(map[string]any{"file": args[0], "bytes": info.Size(), "apps": contents.Apps}, func() {
				term.Printf("Wrote %s (%s). Keep it, and what opens it, away from this machine.", args[0], humanize.IBytes(uint64(info.Size())))
			})
			return nil
		},
	}
	recipientFlag(cmd.Flags(), config)
	postgresFlags(cmd.Flags(), config)
	cmd.Flags().AddFlagSet(runnerFlags(config))
	return cmd
}

func restoreCommand(term *terminal.Terminal, config *server.Config) *cobra.Command {
	var options server.RestoreOptions
	var isolate bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a platform from a backup, in an empty folder",
		Long: "Opens the backup with the passphrase in GHOSTY_BACKUP_PASSPHRASE, or with an age private key.\n" +
			"Run it as the user that the server will run as.",
		Example: "  ghosty server restore ghosty.backup --data /var/lib/ghosty",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.File = args[0]; !isolate {
				config.Runner = server.RunnerProcess
			}
			contents, err := server.Restore(cmd.Context(), *config, options)
			if err != nil {
				return err
			}
			result := struct {
				Apps         int       `json:"apps"`
				TakenAt      time.Time `json:"taken_at"`
				Omissions    []string  `json:"omissions,omitempty"`
				MissingTools []string  `json:"missing_toolchains,omitempty"`
			}{contents.Apps, contents.TakenAt, contents.Omissions, contents.MissingTools()}
			term.Result(result, func() {
				term.Printf("Restored %s as it was at %s. Start the server with --data %s.", contents.Names.Domain, terminal.When(result.TakenAt), config.Data)
				if len(result.Omissions) > 0 {
					term.Printf("The backup lacked:\n%s", strings.Join(result.Omissions, "\n"))
				}
				if len(result.MissingTools) > 0 {
					term.Printf("Some apps ran with a toolchain in %s, which this machine lacks. Install it there, or run `ghosty redeploy` for them.",
						strings.Join(result.MissingTools, " or "))
				}
			})
			return nil
		},
	}
	cmd.Flags().StringVar(&options.IdentityFile, "identity", "", "the `FILE` of an age private key, in place of GHOSTY_BACKUP_PASSPHRASE")
	cmd.Flags().BoolVar(&options.KeepAppDatabases, "keep-app-databases", false, "go on using the databases that are still in the cluster of --app-postgres-url")
	cmd.Flags().StringSliceVar(&options.SkipDatabases, "skip-database", nil, "leave out the apps' databases with these `IDS`, which a failed restore names")
	cmd.Flags().BoolVar(&isolate, "sandbox", true, "give --sandbox=false if the platform will run as a quickstart with that flag")
	postgresFlags(cmd.Flags(), config)
	cmd.Flags().AddFlagSet(runnerFlags(config))
	return cmd
}

func revertCommand(term *terminal.Terminal, config *server.Config) *cobra.Command {
	return &cobra.Command{
		Use:   "revert FILE",
		Short: "Put back the copy of the store that an upgrade kept",
		Long: "Replaces a stopped server's store with a safety copy, so that the version before the upgrade can run again.\n" +
			"The store forgets what happened since. Apps' databases and files are not touched.",
		Example: "  ghosty server revert /var/lib/ghosty/store-format-1.jsonl --data /var/lib/ghosty",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			kept, err := server.Revert(cmd.Context(), *config, args[0])
			if err != nil {
				return err
			}
			term.Result(map[string]string{"kept": kept}, func() { term.Printf("Reverted. What the store held until now is in %s.", kept) })
			return nil
		},
	}
}
