package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func planCommand(term *terminal.Terminal) *cobra.Command {
	return command[*buildplan.Plan]{
		Use: "plan", Short: "Show how this folder would be built and started, and why", Scope: onComputer,
		Long:    "Show how this folder would be built and started, and why. It needs no sign-in, runs nothing and works before `ghosty init`.",
		Example: "  ghosty plan\n  ghosty plan --json",
		Run:     flow(workflow.Env.Plan),
		Show:    func(plan *buildplan.Plan) { showPlan(term, plan) },
	}.build(term)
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
	add("Dockerfile", plan.Dockerfile)
	add("Packages", strings.Join(plan.Packages, ", "))
	for _, install := range plan.Installs {
		add("Install", install.Command)
	}
	for _, command := range plan.Build {
		add("Build", command)
	}
	add("Migrate", plan.Migrate)
	add("Start", plan.Start)
	for _, name := range slices.Sorted(maps.Keys(plan.Workers)) {
		add("Worker "+name, plan.Workers[name])
	}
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
	warn(term, plan.Warnings)
}
