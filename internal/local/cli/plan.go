package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/local/folder"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

// codeCannotBuild is a folder that holds no app that Ghosty can build.
const codeCannotBuild api.Code = "CANNOT_BUILD"

func planCommand(term *terminal.Terminal) *cobra.Command {
	return &cobra.Command{
		Use:     "plan",
		Short:   "Show how this folder would be built and started, and why",
		Long:    "Show how this folder would be built and started, and why. It needs no sign-in, runs nothing and works before `ghosty init`.",
		Example: "  ghosty plan\n  ghosty plan --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, err := planFolder(cmd.Context())
			if refused, ok := errors.AsType[*buildplan.Error](err); ok {
				return api.Errorf(codeCannotBuild, "%s", refused.Problem).Then("%s", refused.Fix)
			}
			if err != nil {
				return err
			}
			term.Result(plan, func() { showPlan(term, plan) })
			return nil
		},
	}
}

// planFolder plans the app that the working folder is in, or else the working folder itself.
func planFolder(ctx context.Context) (*buildplan.Plan, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	app, err := folder.Find(dir)
	if api.CodeOf(err) == api.CodeNotAnAppFolder {
		return workflow.Plan(ctx, dir, appconfig.Config{})
	}
	if err != nil {
		return nil, err
	}
	config, err := app.Config()
	if err != nil {
		return nil, err
	}
	return workflow.Plan(ctx, app.Dir, config)
}

func showPlan(term *terminal.Terminal, plan *buildplan.Plan) {
	rows := [][]string{{"App", plan.Kind}}
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []string{label, text})
		}
	}
	for _, toolchain := range plan.Toolchains {
		add("Needs", strings.TrimSpace(string(toolchain.Language)+" "+toolchain.Version))
	}
	for _, install := range plan.Installs {
		add("Install", install.Command)
	}
	for _, command := range plan.Build {
		add("Build", command)
	}
	add("Migrate", plan.Migrate)
	add("Start", plan.Start)
	if len(plan.Static) > 0 {
		site := strings.Join(plan.Static, " or ")
		if site == "." {
			site = "the whole folder"
		}
		if plan.SinglePage {
			site += ", as a single-page app"
		}
		add("Serve", site)
	}
	add("Dev", plan.Dev.Command)
	term.Table(nil, rows)

	term.Printf("\nWhy:")
	for _, reason := range plan.Reasons {
		term.Printf("  %s", terminal.OneLine(reason))
	}
}
