package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func deployCommand(term *terminal.Terminal) *cobra.Command {
	var in api.DeployInput
	return command[workflow.Outcome]{
		Use: "deploy", Short: "Ship this folder and wait until it is live",
		Long: `Save this folder's changes, build them, and move traffic to the new version once it is healthy.
If it fails, the live version keeps serving. Files that git ignores, .env files and node_modules stay on this computer.`,
		Example: "  ghosty deploy\n  ghosty deploy -m \"Add the export button\"",
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVarP(&in.Message, "message", "m", "", "a `TEXT` that says what changed")
			dataLossFlag(flags, &in.ConfirmDataLoss)
		},
		Run: func(ctx context.Context, env workflow.Env, _ []string) (workflow.Outcome, error) {
			return env.Deploy(ctx, in)
		},
		Show: showOutcome(term),
	}.build(term)
}

func dataLossFlag(flags *pflag.FlagSet, app *string) {
	flags.StringVar(app, "confirm-data-loss", "", "the `APP`'s name, to allow a migration that drops stored data")
}

func showOutcome(term *terminal.Terminal) func(workflow.Outcome) {
	return func(deploy workflow.Outcome) {
		switch {
		case deploy.Skipped:
			term.Printf("Already live at %s", deploy.URL)
		case deploy.Status == api.Superseded:
			term.Printf("It went live, and a later deploy has replaced it at %s", deploy.URL)
		case deploy.Preview != "":
			term.Printf("The preview is ready at %s", deploy.URL)
		default:
			term.Printf("Live at %s", deploy.URL)
		}
		advise(term, deploy.Notes...)
	}
}

func previewCommand(term *terminal.Terminal) *cobra.Command {
	var in api.DeployInput
	cmd := command[workflow.Outcome]{
		Use: "preview [NAME]", Short: "Put your current work on a private link", Args: takes(0, 1),
		Long:    "Put this folder, uncommitted changes included, on a private link. The live app is untouched. By default the preview is named after you.",
		Example: "  ghosty preview\n  ghosty preview new-form\n  ghosty preview list\n  ghosty preview rm new-form",
		Flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&in.CopyLiveData, "copy-live-data", false, "start it with a copy of the live app's data")
		},
		Run: func(ctx context.Context, env workflow.Env, args []string) (workflow.Outcome, error) {
			in.Preview = optional(args)
			return env.Preview(ctx, in)
		},
		Show: showOutcome(term),
	}.build(term)

	cmd.AddCommand(
		command[api.PreviewList]{
			Use: "list", Aliases: []string{"ls"}, Short: "List the app's previews", Example: "  ghosty preview list",
			Run: plainly(api.ListPreviews, &api.AppRef{}),
			Show: func(all api.PreviewList) {
				list(term, all.Previews, "This app has no previews.", []string{"PREVIEW", "STATUS", "EXPIRES", "URL"}, func(p api.Preview) []string {
					return []string{p.Name, string(p.Status), terminal.When(p.ExpiresAt), p.URL}
				})
			},
		}.build(term),
		command[api.PreviewList]{
			Use: "rm NAME", Aliases: []string{"remove"}, Short: "Remove a preview and its data", Args: takes(1, 1), Example: "  ghosty preview rm new-form",
			Run: func(ctx context.Context, env workflow.Env, args []string) (api.PreviewList, error) {
				return workflow.Call(ctx, env, api.RemovePreview, api.PreviewRef{Name: args[0]})
			},
			Show: func(api.PreviewList) { term.Printf("The preview is removed.") },
		}.build(term),
	)
	return cmd
}

func redeployCommand(term *terminal.Terminal) *cobra.Command {
	var in api.RedeployInput
	return command[workflow.Outcome]{
		Use: "redeploy", Short: "Build and deploy the latest shipped code again",
		Example: "  ghosty redeploy\n  ghosty redeploy --app expense-tracker",
		Flags:   func(flags *pflag.FlagSet) { dataLossFlag(flags, &in.ConfirmDataLoss) },
		Run: func(ctx context.Context, env workflow.Env, _ []string) (workflow.Outcome, error) {
			return env.Redeploy(ctx, in)
		},
		Show: showOutcome(term),
	}.build(term)
}

func rollbackCommand(term *terminal.Terminal) *cobra.Command {
	return command[workflow.Outcome]{
		Use: "rollback [DEPLOY_ID]", Short: "Put an earlier good version back", Args: takes(0, 1),
		Long:    "Put the previous good version back, or the one you name from ghosty deploys. Nothing is built, and stored data is not undone.",
		Example: "  ghosty rollback",
		Run: func(ctx context.Context, env workflow.Env, args []string) (workflow.Outcome, error) {
			return env.Rollback(ctx, api.RollbackInput{DeployID: optional(args)})
		},
		Show: showOutcome(term),
	}.build(term)
}

func deploysCommand(term *terminal.Terminal) *cobra.Command {
	var in api.ListDeploysInput
	return command[api.DeployList]{
		Use: "deploys", Short: "List recent deploys, newest first", Example: "  ghosty deploys\n  ghosty deploys --limit 100",
		Flags: func(flags *pflag.FlagSet) {
			flags.IntVar(&in.Limit, "limit", 20, "list at most `N`")
			flags.StringVar(&in.Cursor, "cursor", "", "go on from an earlier result's `NEXT_CURSOR`")
			previewFlag(flags, &in.Preview)
		},
		Run: plainly(api.ListDeploys, &in),
		Show: func(page api.DeployList) {
			header := []string{"DEPLOY", "STATUS", "WHEN", "COMMIT", "BY", "WHAT"}
			list(term, page.Deploys, "Nothing has been deployed yet. Run `ghosty deploy` in the app's folder.", header, func(d api.Deploy) []string {
				const shortCommit = 7
				what := shorten(cmp.Or(d.Message, string(d.Kind)))
				return []string{d.ID, string(d.Status), terminal.When(d.CreatedAt), d.Commit[:min(len(d.Commit), shortCommit)], d.By, what}
			})
		},
	}.build(term)
}

func previewFlag(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "preview", "", "a preview's `NAME`, instead of the live app")
}

// shorten keeps free text from making a table too wide.
func shorten(text string) string {
	const widest = 50
	if runes := []rune(text); len(runes) > widest {
		return string(runes[:widest-1]) + "…"
	}
	return text
}
