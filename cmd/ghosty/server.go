package main

import (
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/internal/local/cli"
	"github.com/ghosty/ghosty/internal/local/profile"
	"github.com/ghosty/ghosty/internal/platform/server"
	"github.com/ghosty/ghosty/internal/terminal"
)

func serverCommand(term *terminal.Terminal) *cobra.Command {
	var config server.Config
	cmd := &cobra.Command{
		Use:     "server",
		Short:   "Run the platform for a team",
		Long:    "Runs the platform until it is stopped. With no owner yet, it prints a one-time set-up link.\nEvery flag is also a variable: --database-url is GHOSTY_DATABASE_URL.",
		Example: "  ghosty server --data /var/lib/ghosty --domain apps.example.com",
		GroupID: cli.GroupPlatform,
		Args:    cobra.NoArgs,

		PersistentPreRunE: flagsFromVariables,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.Runner != server.RunnerLocal {
				return terminal.Usagef("There is no runner named %q.", config.Runner).Then("Use --runner local, or leave it out.")
			}
			return runPlatform(cmd, term, config, func(platform *server.Server) error { return announce(cmd, term, platform) })
		},
	}
	cmd.PersistentFlags().StringVar(&config.Data, "data", defaultData("data"), "the folder that holds everything the server stores")
	cmd.PersistentFlags().StringVar(&config.DatabaseURL, "database-url", "", "keep state in this PostgreSQL database, in place of SQLite")
	cmd.Flags().StringVar(&config.Domain, "domain", "localhost", "the console's host name; an app is at APP.WORKSPACE.DOMAIN")
	cmd.Flags().Var((*networks)(&config.TrustedProxies), "trusted-proxy", "ranges of the load balancers in front of the server, whose X-Forwarded-For is believed")
	cmd.Flags().StringVar(&config.Runner, "runner", server.RunnerLocal, "where apps run")
	platformFlags(cmd.Flags(), &config)
	cmd.AddCommand(linkCommand(term, &config))
	return cmd
}

func announce(cmd *cobra.Command, term *terminal.Terminal, platform *server.Server) error {
	ready := struct {
		Console  string `json:"console"`
		SetupURL string `json:"setup_url,omitempty"`
	}{Console: platform.Names.Console()}
	text := "Ghosty is running at " + ready.Console

	owned, err := platform.Identity.HasOwner(cmd.Context())
	if err == nil && !owned {
		ready.SetupURL, err = platform.Identity.SetupLink(cmd.Context())
		text += "\n\nOpen this link to make the first account. It works once:\n  " + ready.SetupURL
	}
	if err != nil {
		return err
	}
	term.Event("ready", ready, text)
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
	if term.JSON {
		slog.SetDefault(slog.New(slog.NewJSONHandler(term.Err, nil)))
	}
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

// platformFlags are those that quickstart and server share.
func platformFlags(flags *pflag.FlagSet, config *server.Config) {
	flags.StringVar(&config.Listen, "listen", "127.0.0.1:7700", "the address to listen on")
	flags.Var((*networks)(&config.AllowNetworks), "allow-network", "private ranges that apps may connect to, such as 10.1.0.0/16")
	flags.StringVar(&config.AppPostgresURL, "app-postgres-url", "", "a PostgreSQL cluster for apps' databases (default: one that Ghosty runs)")
	flags.StringVar(&config.PostgresBin, "postgres-bin", "", "the folder of PostgreSQL's programs (default: the newest installed)")
	flags.StringVar(&config.Downloads, "downloads", "", "the folder of programs that the installers fetch (default: downloads in the data folder)")
	flags.StringVar(&config.NodeMirror, "node-mirror", "", "where to download versions of Node that this machine lacks (default: the official site)")
	flags.DurationVar(&config.SleepAfter, "sleep-after", 15*time.Minute, "how long an app runs without a request")
	flags.DurationVar(&config.StartTimeout, "start-timeout", time.Minute, "how long an app has to become healthy")
	flags.Int64Var(&config.AppMemoryMB, "app-memory-mb", 0, "the memory of all awake apps together (default: three quarters of the machine's)")
}

// flagsFromVariables gives each flag that was not typed the value of its GHOSTY_ variable.
func flagsFromVariables(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		variable := "GHOSTY_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed && err == nil {
			if invalid := cmd.Flags().Set(flag.Name, value); invalid != nil {
				err = terminal.Usagef("%s: %v", variable, invalid)
			}
		}
	})
	return err
}

func defaultData(name string) string {
	dir, err := profile.Dir()
	if err != nil {
		return "ghosty-" + name
	}
	return filepath.Join(dir, name)
}

// networks is a flag that takes address ranges or single addresses, separated by commas or given one at a time.
type networks []netip.Prefix

func (n *networks) Set(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		network, err := netip.ParsePrefix(item)
		if address, notOne := netip.ParseAddr(item); notOne == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return errors.New("write an address range such as 10.1.0.0/16, or one address")
		}
		*n = append(*n, network)
	}
	return nil
}

func (n *networks) String() string { return "" }
func (n *networks) Type() string   { return "ranges" }
