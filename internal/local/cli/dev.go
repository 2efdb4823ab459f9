package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/dev"
	"github.com/ghosty/ghosty/internal/local/folder"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func devCommand(term *terminal.Terminal) *cobra.Command {
	options := dev.Options{
		Output: terminal.Lines(func(line string) { term.Event("log", workflow.Step{Line: line}, line) }),
		Report: func(event dev.Event) { term.Event(event.Name, event, event.Message) },
	}
	visitor := &options.Visitor
	return command[api.None]{
		Use: "dev", Short: "Run the app on this computer, reloading on change", Scope: onComputer,
		Long: `Run the app on this computer, with the platform's variables and identity headers. Only PostgreSQL needs a sign-in.
Secrets come from .env.local and .env, which are never shipped.`,
		Example: "  ghosty dev\n  ghosty dev --as member@example.com --role member",
		Flags: func(flags *pflag.FlagSet) {
			flags.IntVar(&options.Port, "port", 0, "the `PORT` to open it at (default 7701, or any that is free)")
			flags.StringVar(&visitor.Email, "as", "", "the `EMAIL` that the app sees as signed in (default: yours)")
			flags.StringVar(&visitor.Role, "role", "owner", "the `ROLE` that the app sees")
		},
		Run: func(ctx context.Context, env workflow.Env, _ []string) (_ api.None, err error) {
			if options.Folder, err = folder.Find(env.Dir); err != nil {
				return api.None{}, err
			}
			if target, err := env.Connect(ctx); err == nil {
				visitor.Email = cmp.Or(visitor.Email, target.Email())
			}
			visitor.Email = cmp.Or(visitor.Email, "you@example.com")
			visitor.Name, _, _ = strings.Cut(visitor.Email, "@")
			visitor.ID = "dev-" + visitor.Name
			if err := provisionForDev(ctx, env, options.Folder); err != nil {
				return api.None{}, err
			}
			options.Services = append(options.Services, devDatabase(env), devFiles)
			return api.None{}, dev.Run(ctx, options)
		},
		Show: func(api.None) { term.Printf("Stopped.") },
	}.build(term)
}
