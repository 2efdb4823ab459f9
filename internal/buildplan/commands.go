package buildplan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/problem"
)

// readDeclaredCommands finds the commands that outrank detection: the config's, and then a Procfile's.
func (a *app) readDeclaredCommands() error {
	a.otherProcesses = map[string]string{}
	for _, line := range a.lines(a.first("Procfile", "procfile")) {
		name, command, _ := strings.Cut(line, ":")
		switch found := (declared{strings.TrimSpace(command), "the Procfile"}); strings.ToLower(strings.TrimSpace(name)) {
		case "web":
			a.start = found
		case "release":
			a.migrate = found
		default:
			if name = strings.TrimSpace(name); isOneOff(name) {
				a.oneOffs = append(a.oneOffs, name)
			} else if found.command != "" && !strings.HasPrefix(name, "//") {
				a.otherProcesses[name] = found.command
			}
		}
	}
	if a.config.Start != "" || a.config.Static != "" {
		a.start = declared{a.config.Start, appconfig.FileName}
	}
	if a.config.Migrate != "" {
		a.migrate = declared{a.config.Migrate, appconfig.FileName}
	}
	return a.readBackground()
}

// planCommands plans an app of no known kind, which says for itself how it is built and run.
func planCommands(a *app) (*Plan, error) {
	if a.start.command == "" && a.config.Static == "" {
		return nil, nil
	}
	plan := &Plan{Kind: "Custom", Build: nonEmpty(a.config.Install, a.config.Build)}
	if a.config.Static != "" {
		plan.Kind = "Static site"
		plan.Dev.Build = Sequence(plan.Build)
		return plan, nil
	}
	if runsDevServer(a.start.command) {
		return nil, devServerError(a.start)
	}
	plan.useStart(a.start)
	plan.Dev = Dev{Command: plan.Start, Build: Sequence(plan.Build)}
	return plan, nil
}

const startComesFrom = "The start command comes from "

func (p *Plan) useStart(start declared) {
	p.Start = start.command
	p.because(startComesFrom+"%s.", start.from)
}

func devServerError(start declared) *problem.Problem {
	return problem.Errorf("The start command in %s runs a development server, which is slow and unsafe for a live app.", start.from).
		Then(`In app.config.json, set "start" to the command that runs the built app, or "static" to the folder that the build writes.`)
}

// finish applies what holds for every kind of app.
func (a *app) finish(plan *Plan) {
	for _, folder := range a.config.Scratch {
		plan.Scratch = append(plan.Scratch, strings.TrimSuffix(folder, "/"))
	}
	if a.config.Static != "" {
		plan.Start, plan.Static, plan.Scratch = "", []string{a.config.Static}, nil
		plan.because("%s names %q as the folder to serve.", appconfig.FileName, a.config.Static)
	}
	if a.migrate.command != "" {
		plan.Migrate = a.migrate.command
		plan.because("The migration command comes from %s.", a.migrate.from)
	}
	a.migrateBeforeStart(plan)
	if a.config.Build != "" {
		plan.because("The build command comes from %s.", appconfig.FileName)
	}
	a.finishBackground(plan)

	// A command may call for a language besides the app's own, as when a Go server builds its pages with npm.
	commands := strings.Join(slices.Concat(plan.Build, plan.Commands(), []string{plan.Migrate}), "\n")
	commands = strings.ReplaceAll(commands, "npx ", "npm; npx ") // calls takes npx for a wrapper.
	for _, l := range languages() {
		if _, has := plan.Needs(l.name); !has && l.use != nil && runs(commands, l.programs...) {
			l.use(a, plan)
		}
	}
	plan.Dev.Command = cmp.Or(plan.Dev.Command, plan.Start)

	for _, origin := range a.origins() {
		plan.Env = append(plan.Env, origin.env...)
	}
	for i := range plan.Installs {
		install := &plan.Installs[i]
		install.Inputs = eachOnce(install.Inputs)
		a.repairLockfiles(install.Inputs)
		// App builders install with tools that accept conflicting peer dependencies, and npm does so only if forced.
		if a.isExport() && strings.HasSuffix(install.Command, npmInstall) {
			install.Env = append(install.Env, "npm_config_force=true")
		}
	}

	a.checkDatabase(plan)
	a.pointPrismaAtDatabase(plan)
	a.checkServices(plan)
	a.checkProxy(plan)
}

// eachOnce leaves one input for each path, and the plan's own version where it has one.
func eachOnce(inputs []Input) []Input {
	slices.SortStableFunc(inputs, func(a, b Input) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), len(b.Content)-len(a.Content))
	})
	return slices.CompactFunc(inputs, func(a, b Input) bool { return a.Path == b.Path })
}

// check refuses what no process can be started with, which would otherwise look like the platform's failure.
func (p *Plan) check() error {
	const longest = 100 << 10 // Linux takes 128 KiB in one argument.
	for _, text := range slices.Concat([]string{Sequence(p.Build), p.Migrate}, p.Commands(), p.Env) {
		if len(text) > longest || strings.ContainsRune(text, 0) {
			return problem.Errorf("One of the app's commands is longer than %d KiB, or has a NUL character.", longest>>10).
				Then("Put it in a script file of its own, and run that.")
		}
	}
	return nil
}

func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}
