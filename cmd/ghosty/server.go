package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/cli"
	"github.com/ghosty/ghosty/internal/platform/server"
	"github.com/ghosty/ghosty/internal/terminal"
)

func serverCommand(term *terminal.Terminal) *cobra.Command {
	var config server.Config
	var log logging
	cmd := &cobra.Command{
		Use:     "server",
		Short:   "Run the platform for a team",
		Long:    "Runs the platform until it is stopped. With no owner yet, it prints a one-time set-up link.\nEvery flag is also a variable: --database-url is GHOSTY_DATABASE_URL.",
		Example: "  ghosty server --data /var/lib/ghosty --domain apps.example.com",
		GroupID: cli.GroupPlatform,
		Args:    cobra.NoArgs,

		PersistentPreRunE: flagsFromVariables,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkRunner(config); err != nil {
				return err
			}
			if err := log.start(term); err != nil {
				return err
			}
			return runPlatform(cmd, term, config, func(platform *server.Server) error { return announce(cmd, term, platform) })
		},
	}
	cmd.PersistentFlags().StringVar(&config.Data, "data", defaultData("data"), "the folder that holds everything the server stores")
	cmd.PersistentFlags().StringVar(&config.DatabaseURL, "database-url", "", "keep state in this PostgreSQL database, in place of SQLite")
	cmd.Flags().AddFlagSet(runnerFlags(&config))
	hostingFlags(cmd.Flags(), &config)
	platformFlags(cmd.Flags(), &config, "")
	scheduleFlags(cmd.Flags(), &config)
	log.flags(cmd.Flags())
	cmd.AddCommand(
		linkCommand(term, &config), doctorCommand(term, &config),
		backupCommand(term, &config), restoreCommand(term, &config), revertCommand(term, &config), imageCommand(term),
	)
	return cmd
}

func announce(cmd *cobra.Command, term *terminal.Terminal, platform *server.Server) error {
	ready := struct {
		Console  string          `json:"console"`
		SetupURL string          `json:"setup_url,omitempty"`
		Records  []api.DNSRecord `json:"dns_records,omitempty"`
	}{Console: platform.Names.Console()}
	text := "Ghosty is running at " + ready.Console

	owned, err := platform.Identity.HasOwner(cmd.Context())
	if err == nil && !owned {
		ready.SetupURL, err = platform.Identity.SetupLink(cmd.Context())
		text += "\n\nOpen this link to make the first account. It works once:\n  " + ready.SetupURL
	}
	if err == nil {
		ready.Records, err = platform.Records(cmd.Context())
	}
	if err != nil {
		return err
	}
	term.Event("ready", ready, text)
	showRecords(term, ready.Records)
	return nil
}

func linkCommand(term *terminal.Terminal, config *server.Config) *cobra.Command {
	return &cobra.Command{
		Use:     "link EMAIL",
		Short:   "Print a one-time link that signs someone in to the console",
		Example: "  ghosty server link owner@example.com --data /var/lib/ghosty",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			link, err := server.SignInLink(cmd.Context(), *config, args[0])
			if err != nil {
				return err
			}
			term.Result(map[string]string{"url": link}, func() { term.Printf("%s", link) })
			return nil
		},
	}
}

// runPlatform serves until the command is interrupted. It calls started once the platform answers.
func runPlatform(cmd *cobra.Command, term *terminal.Terminal, config server.Config, started func(*server.Server) error) error {
	platform, err := server.Start(cmd.Context(), config)
	if err != nil {
		return err
	}
	if err = started(platform); err == nil {
		err = platform.Wait(cmd.Context())
	}
	if err := errors.Join(err, platform.Close()); err != nil {
		return err
	}
	term.Result(struct{}{}, func() { term.Printf("Stopped.") })
	return nil
}
