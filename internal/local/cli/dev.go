package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/dev"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func devCommand(term *terminal.Terminal) *cobra.Command {
	options := dev.Options{
		Print:  showLine(term),
		Report: func(event dev.Event) { term.Event(event.Name, event, event.Message) },
	}
	return command[api.None]{
		Use: "dev", Short: "Run the app on this computer, reloading on change", Scope: onComputer,
		Long: `Run the app on this computer, with the platform's variables and identity headers. Only PostgreSQL needs a sign-in.
Secrets come from .env.local and .env, which are never shipped.`,
		Example: "  ghosty dev\n  ghosty dev --as member@example.com --role member",
		Flags: func(flags *pflag.FlagSet) {
			flags.IntVar(&options.Port, "port", 0, "the `PORT` to open it at (default 7701, or any that is free)")
			flags.StringVar(&options.Visitor.Email, "as", "", "the `EMAIL` that the app sees as signed in (default: yours)")
			flags.StringVar(&options.Visitor.Role, "role", "owner", "the `ROLE` that the app sees")
		},
		Run: func(ctx context.Context, env workflow.Env, _ []string) (api.None, error) {
			return api.None{}, env.Dev(ctx, options)
		},
		Show: func(api.None) { term.Printf("Stopped.") },
	}.build(term)
}
