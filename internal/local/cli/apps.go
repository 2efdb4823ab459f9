package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func appsCommand(term *terminal.Terminal) *cobra.Command {
	return command[api.AppList]{
		Use: "apps", Short: "List the workspace's apps", Scope: onWorkspace, Example: "  ghosty apps",
		Run: operation(api.ListApps, &api.None{}),
		Show: func(catalogue api.AppList) {
			header := []string{"APP", "STATUS", "OWNER", "URL", "CAPABILITIES"}
			list(term, catalogue.Apps, "This workspace has no apps yet. Start one with `ghosty init NAME`.", header, func(app api.App) []string {
				var offers []string
				for _, capability := range app.Capabilities {
					offers = append(offers, capability.Name)
				}
				return []string{app.Name, condition(app.Status, app.Problems), app.Owner, app.URL, strings.Join(offers, ", ")}
			})
		},
	}.build(term)
}

// condition is a status, with the gravest problem.
func condition(status api.AppStatus, problems []api.Problem) string {
	text := string(status)
	if len(problems) > 0 && status != api.AppFailing {
		text += " (" + strings.ToLower(string(problems[0].Code)) + ")"
	}
	return strings.ReplaceAll(text, "_", " ")
}

func stateCommand(term *terminal.Terminal) *cobra.Command {
	return command[api.AppState]{
		Use: "state", Short: "Show whether each piece of an app is ready", Example: "  ghosty state\n  ghosty state --app expense-tracker",
		Run:  flow(workflow.Env.State),
		Show: showState(term),
	}.build(term)
}

func provisionCommand(term *terminal.Terminal) *cobra.Command {
	return command[api.AppState]{
		Use: "provision", Short: "Make what this folder's app needs, without deploying it",
		Long:    "Make whatever app.config.json asks for, and tie this folder to its workspace. A deploy does this by itself.",
		Example: "  ghosty provision\n  ghosty provision --company finance",
		Run:     flow(workflow.Env.Provision),
		Show:    showState(term),
	}.build(term)
}

func showState(term *terminal.Terminal) func(api.AppState) {
	return func(state api.AppState) {
		term.Printf("%s, in %s", state.App, terminal.OneLine(state.Workspace))
		list(term, state.Pieces, "", nil, func(piece api.Piece) []string {
			return []string{terminal.Tick(piece.Ready) + " " + piece.Name, workflow.WithProgramPath(piece.Detail)}
		})
		for _, problem := range state.Problems {
			warn(term, []api.Warning{problem.Warning})
		}
		warn(term, state.Warnings)
	}
}

func deleteCommand(term *terminal.Terminal) *cobra.Command {
	var confirm string
	cmd := command[api.DeletedApp]{
		Use: "delete APP", Short: "Delete an app and its data", Scope: onWorkspace, Args: takes(1, 1),
		Long:    "Delete an app, its data and its secrets. For 7 days ghosty undelete brings it back. Its code is kept for good, and can still be cloned.",
		Example: "  ghosty delete old-survey --confirm old-survey",
		Flags:   func(flags *pflag.FlagSet) { flags.StringVar(&confirm, "confirm", "", "the `APP`'s exact name, again") },
		Run: func(ctx context.Context, env workflow.Env, args []string) (api.DeletedApp, error) {
			env.App = args[0]
			if confirm == "" && term.CanPrompt() {
				state, err := workflow.Call(ctx, env, api.GetAppState, api.AppRef{})
				if err != nil {
					return api.DeletedApp{}, err
				}
				if confirm, err = term.Ask(ctx, fmt.Sprintf("This deletes %s and its data. Type the app's name to confirm:", state.URL)); err != nil {
					return api.DeletedApp{}, err
				}
			}
			deleted, err := env.Delete(ctx, confirm)
			if api.CodeOf(err) == api.CodeConfirmationMismatch {
				err = api.Errorf(api.CodeConfirmationMismatch, "Deleting needs the app's exact name as a confirmation, so nothing was deleted.").
					Then("To delete the app, give its name again with --confirm.")
			}
			return deleted, err
		},
		Show: func(deleted api.DeletedApp) { advise(term, "Deleted "+deleted.App+".", deleted.Note) },
	}.build(term)
	cmd.ValidArgsFunction = completeApps
	return cmd
}
