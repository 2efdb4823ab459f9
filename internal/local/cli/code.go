package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/internal/local/codesync"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/templates"
	"github.com/ghosty/ghosty/internal/terminal"
)

func initCommand(term *terminal.Terminal) *cobra.Command {
	var in workflow.InitInput
	var yes bool
	cmd := command[workflow.Initialized]{
		Use: "init NAME", Short: "Start an app from a template, or from code you have", Scope: onComputer, Args: takes(1, 1),
		Long: "Start an app. It fills the current folder if that is empty, and otherwise makes the folder NAME. Nothing is overwritten.",
		Example: `  ghosty init expense-tracker
  ghosty init handbook --template static
  ghosty init crm --existing`,
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&in.Template, "template", "", "the starter app's `NAME` (default "+templates.Default+"; see ghosty templates)")
			flags.StringVar(&in.Dir, "dir", "", "the `FOLDER` to work in, instead of the current one")
			flags.BoolVar(&in.Existing, "existing", false, "adopt the code that is in the folder, and write the config that it needs")
			flags.BoolVarP(&yes, "yes", "y", false, "ask nothing, and take the defaults")
		},
		Run: func(ctx context.Context, env workflow.Env, args []string) (_ workflow.Initialized, err error) {
			in.Name = args[0]
			if in.Template == "" && !in.Existing && !yes && term.CanPrompt() {
				showTemplates(term, workflow.Templates())
				if in.Template, err = term.Ask(ctx, fmt.Sprintf("Which template? [%s]", templates.Default)); err != nil {
					return workflow.Initialized{}, err
				}
			}
			return env.Init(ctx, in)
		},
		Show: func(made workflow.Initialized) {
			term.Printf("%s is ready in %s.", made.App, made.Dir)
			if len(made.Files) > 0 {
				term.Printf("Added or extended: %s.", strings.Join(made.Files, ", "))
			}
			for _, setting := range made.Settings {
				term.Printf("Set %q to %s: %s.", setting.Key, terminal.OneLine(setting.JSON()), terminal.OneLine(setting.Why))
			}
			advise(term, made.Notes...)
			warn(term, made.Warnings)
			showFirstSteps(term, made.Dir)
		},
	}.build(term)
	cmd.RegisterFlagCompletionFunc("template", func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		for _, template := range templates.List() {
			names = append(names, cobra.CompletionWithDesc(template.Name, template.Description))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	return cmd
}

func showFirstSteps(term *terminal.Terminal, dir string) {
	term.Printf("\nNext:")
	if here, _ := os.Getwd(); here != dir {
		if below, err := filepath.Rel(here, dir); err == nil && filepath.IsLocal(below) {
			dir = below
		}
		term.Printf("  cd %s", workflow.ShellWord(dir))
	}
	term.Printf("  %[1]s dev\n  %[1]s deploy", workflow.ShellWord(workflow.Program()))
}

func templatesCommand(term *terminal.Terminal) *cobra.Command {
	return command[workflow.TemplateList]{
		Use: "templates", Short: "List the starter apps", Scope: onComputer, Example: "  ghosty templates",
		Run: func(context.Context, workflow.Env, []string) (workflow.TemplateList, error) {
			return workflow.Templates(), nil
		},
		Show: func(all workflow.TemplateList) { showTemplates(term, all) },
	}.build(term)
}

func showTemplates(term *terminal.Terminal, all workflow.TemplateList) {
	list(term, all.Templates, "", []string{"TEMPLATE", "WHAT IT IS"}, func(t templates.Template) []string { return []string{t.Name, t.Description} })
}

func cloneCommand(term *terminal.Terminal) *cobra.Command {
	var dir string
	cmd := command[workflow.Cloned]{
		Use: "clone APP", Short: "Get an app's code onto this computer", Scope: onWorkspace, Args: takes(1, 1),
		Long:    "Get an app's code. With git installed it comes with its history, and plain git pull and git push work. Without, it is a download.",
		Example: "  ghosty clone expense-tracker\n  ghosty clone expense-tracker --dir work/expenses",
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&dir, "dir", "", "a new or empty `FOLDER` (default: the app's name)")
		},
		Run: func(ctx context.Context, env workflow.Env, args []string) (workflow.Cloned, error) {
			env.App = args[0]
			return env.Clone(ctx, dir)
		},
		Show: func(cloned workflow.Cloned) {
			how := map[codesync.Via]string{codesync.ViaGit: "with its history", codesync.ViaDownload: "as a download"}
			term.Printf("The code of %s is in %s, %s.", cloned.App, cloned.Dir, how[cloned.Via])
			advise(term, cloned.Notes...)
			showFirstSteps(term, cloned.Dir)
		},
	}.build(term)
	cmd.ValidArgsFunction = completeApps
	return cmd
}

func pullCommand(term *terminal.Terminal) *cobra.Command {
	return command[codesync.Pulled]{
		Use: "pull", Short: "Merge what others have shipped into this folder", Example: "  ghosty pull",
		Run: flow(workflow.Env.Pull),
		Show: func(pulled codesync.Pulled) {
			if len(pulled.Changed)+len(pulled.Conflicts) == 0 {
				term.Printf("This folder is up to date.")
			}
			for _, change := range pulled.Changed {
				term.Printf("%-9s %s", change.Status, terminal.OneLine(change.Path))
			}
			for _, conflict := range pulled.Conflicts {
				term.Printf("Conflict in %s: %s", terminal.OneLine(conflict.Path), workflow.WithProgramPath(conflict.Next))
			}
			advise(term, pulled.Notes...)
			warn(term, pulled.Warnings)
		},
	}.build(term)
}

func gitCredentialCommand(term *terminal.Terminal) *cobra.Command {
	return &cobra.Command{
		Use: codesync.HelperCommand + " ACTION", Short: "Give git a clone's sign-in", Hidden: true, Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return workflow.Env{}.AnswerGit(cmd.Context(), args[0], term.In, term.Out)
		},
	}
}

func gitPrePushCommand(term *terminal.Terminal) *cobra.Command {
	return &cobra.Command{
		Use: codesync.HookCommand + " REMOTE URL", Short: "Stop a push that holds a private file", Hidden: true, Args: takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return codesync.CheckPush(cmd.Context(), args[0], term.In)
		},
	}
}
