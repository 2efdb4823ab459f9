// Package cli is the command line: a thin face of the flows in package workflow.
package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

// Groups of commands in the help. A command that sets no GroupID is listed after them.
const (
	GroupStart    = "start"
	GroupShip     = "ship"
	GroupInspect  = "inspect"
	GroupManage   = "manage"
	GroupPlatform = "platform"
)

// signalEcho is how long further signals count as the first. Under npm's launcher one Ctrl-C arrives twice:
// from the terminal, and passed on.
const signalEcho = time.Second

// Run runs ghosty with its own commands and the extra ones, and returns the exit status.
//
// A command's RunE prints its result through term and returns any failure, which Run prints.
// Its context ends at the first Ctrl-C or SIGTERM, and a second one ends the program.
func Run(term *terminal.Terminal, args []string, extra ...*cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(signalEcho, stop) })

	root := Root(term, extra...)
	root.SetArgs(args)
	started := false
	prepare(root, &started)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !started {
		// Parsing may have stopped before it reached --json.
		term.JSON = term.JSON || slices.Contains(args, "--json")
		if api.CodeOf(err) == "" {
			err = terminal.Usagef("%s", strings.TrimSpace(err.Error()))
		}
	}
	if failure := terminal.Explain(err); failure.Code == terminal.CodeUsage && failure.Next == "" {
		failure.Then("For how to use it, run `%s --help`.", cmd.CommandPath())
	}
	return term.Fail(workflow.Explain(err))
}

// Root returns the tree of all commands.
func Root(term *terminal.Terminal, extra ...*cobra.Command) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "ghosty",
		Short: "Ship, inspect and repair your team's apps, by hand or through a coding assistant",
		Example: `  ghosty login
  ghosty init expense-tracker
  cd expense-tracker && ghosty deploy`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// Cobra's own --version would ignore --json.
	version := root.Flags().BoolP("version", "v", false, "show this program's version")
	root.Args, root.RunE = cobra.ArbitraryArgs, func(cmd *cobra.Command, args []string) error {
		if *version {
			showVersion(term)
			return nil
		}
		return helpOrSuggest(cmd, args)
	}
	root.SetIn(term.In)
	root.SetOut(term.Out)
	root.SetErr(term.Err)
	root.PersistentFlags().BoolVar(&term.JSON, "json", false, "print JSON lines: events first, the result last")
	root.AddGroup(
		&cobra.Group{ID: GroupStart, Title: "Get started:"},
		&cobra.Group{ID: GroupShip, Title: "Ship:"},
		&cobra.Group{ID: GroupInspect, Title: "Look and diagnose:"},
		&cobra.Group{ID: GroupManage, Title: "Manage an app:"},
		&cobra.Group{ID: GroupPlatform, Title: "Run a platform:"},
	)
	root.AddCommand(commands(term)...)
	root.AddCommand(extra...)
	root.InitDefaultCompletionCmd()
	return root
}

// prepare makes every command note when it starts, since a failure before then is wrong usage.
// It also makes a command that only holds others refuse one it does not have, where cobra would print help and succeed.
func prepare(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	} else if cmd.Run == nil {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, helpOrSuggest
	}
	for _, child := range cmd.Commands() {
		prepare(child, started)
	}
}

func helpOrSuggest(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	cmd.SuggestionsMinimumDistance = 2
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		return terminal.Usagef("`%s` has no command %q. Did you mean %q?", cmd.CommandPath(), args[0], similar[0])
	}
	return terminal.Usagef("`%s` has no command %q.", cmd.CommandPath(), args[0])
}
