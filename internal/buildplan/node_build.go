package buildplan

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// buildCommands returns what builds the app once its dependencies are installed.
func (n *nodePlanner) buildCommands() []string {
	root, served := n.root, n.served
	var commands []string
	switch {
	case root.config.Build != "":
		commands = n.script(root, root.config.Build)
	case root.Scripts["build"] != "":
		n.plan.because(`package.json has a "build" script.`)
		commands = n.script(root, n.manager.run("build"))
	default:
		packages := n.packages()
		if served != root {
			packages = n.withDependencies(served)
		}
		for _, p := range packages {
			if p.Scripts["build"] != "" {
				n.plan.because(`%s has a "build" script.`, p.path("package.json"))
				commands = append(commands, n.script(p, n.manager.run("build"))...)
			} else if p == served && len(n.hoisted) == 0 {
				commands = append(commands, n.script(p, n.impliedBuild())...)
			}
		}
	}
	for _, command := range n.hoisted {
		if command = n.inPackage(served, command); !slices.Contains(commands, command) {
			n.plan.because("The start command's %q runs in the build, because the app's folder is read-only afterwards.", command)
			commands = append(commands, command)
		}
	}
	return commands
}

// withoutMigrations moves a build's migration, as hosts with no step for one have it, to where the database can be reached.
func (n *nodePlanner) withoutMigrations(build []string) []string {
	config := n.root.config
	if config.Database == "" || config.Build != "" {
		return build
	}
	return slices.DeleteFunc(build, func(command string) bool {
		if len(calls(command)) != 1 || !migrates(command) {
			return false
		}
		if declared := n.root.migrate; declared.command != "" && !sameMigration(command, declared.command) && !strings.Contains(n.root.reach(declared.command), command) {
			n.plan.warn(WarnLeftOut, fmt.Sprintf("The build's %q does not run: the migration command from %s takes its place.", command, declared.from),
				"If the app needs both, add it to that command with &&. Otherwise take it out of the build script.")
		}
		n.plan.because("The build cannot reach the database, so %q is left to the migration step.", command)
		n.plan.Migrate = Sequence(nonEmpty(n.plan.Migrate, command))
		return true
	})
}

// script writes out a command of one package.
func (n *nodePlanner) script(p *nodePackage, command string) []string {
	var commands []string
	for _, command := range p.expand(command) {
		if isInstall(command) && p == n.root && p.config.Install == "" {
			continue // The install step has done it.
		}
		if p == n.served && n.framework.rootBase != "" && command == n.framework.build {
			command += " " + n.framework.rootBase
		}
		commands = append(commands, n.inPackage(p, command))
	}
	return commands
}

// impliedBuild returns the build of a package that has no script for it, or "".
func (n *nodePlanner) impliedBuild() string {
	p := n.served
	if n.framework.build != "" {
		return n.framework.build
	}
	if p.uses("typescript") == "" || p.find("tsconfig.json") == "" {
		return ""
	}
	started := n.plan.Start
	for _, b := range p.background {
		started += "\n" + b.live
	}
	for _, call := range calls(started) {
		if files := operands(call); call[0] == "node" && len(files) > 0 && strings.HasSuffix(files[0], ".js") && !p.has(p.path(files[0])) {
			n.plan.because("%s is not in the source, so it is compiled from TypeScript.", files[0])
			return "tsc"
		}
	}
	return ""
}

// addSubfolderInstalls installs the packages that the commands reach into but that are not workspaces, as in an app made
// of a client and a server folder. A build that installs anything by itself is trusted to install them all.
func (n *nodePlanner) addSubfolderInstalls() {
	build := n.root.reach(strings.Join(n.plan.Build, "\n"))
	if len(n.members) > 0 || n.root.config.Install != "" || containsAny(build, " install", "npm ci", "npm i ") {
		return
	}
	seen := map[string]bool{}
	for _, call := range calls(build + "\n" + n.root.reach(n.plan.Start)) {
		for _, operand := range operands(call) {
			folder, _, _ := strings.Cut(path.Clean(operand), "/")
			if seen[folder] || folder == "." || folder == "" {
				continue
			}
			seen[folder] = true
			// A manifest that cannot be read is reported by the command that needs it.
			if p, err := n.root.readPackage(folder); err == nil && len(p.dependencies()) > 0 {
				n.plan.because("%s has dependencies of its own.", p.path("package.json"))
				n.plan.Installs = append(n.plan.Installs, p.installAlone())
			}
		}
	}
}

func (n *nodePlanner) addFrameworkSettings() {
	plan, served := n.plan, n.served
	// These are what a package manager would have set, and apps read to show their own version.
	plan.Env = append(plan.Env, "npm_package_name="+served.Name, "npm_package_version="+served.Version)
	if served.uses("prisma") != "" && served.hasFolder(served.path("prisma/migrations")) && served.config.Database != "" && !strings.Contains(plan.Migrate, "prisma") {
		plan.Migrate = Sequence(nonEmpty(within(served.dir, "prisma migrate deploy"), plan.Migrate))
	}
	// A cache in the app's folder is a mount, which a script that clears its surroundings could not remove.
	clears := runs(n.root.reach(strings.Join(plan.Build, "\n")), "rm", "rimraf", "npm ci", "shx rm", "del-cli")

	// A root script may build and start any of the workspaces.
	for _, p := range n.packages() {
		if p != served && served != n.root {
			continue
		}
		f := p.framework()
		plan.Env = append(plan.Env, f.env...)
		plan.BuildEnv = append(plan.BuildEnv, f.buildEnv...)
		if f.warning != nil {
			plan.Warnings = append(plan.Warnings, *f.warning)
		}
		if f.cache != "" && !clears && fs.ValidPath(p.path(f.cache)) {
			plan.Caches = append(plan.Caches, Cache{Name: fmt.Sprint("framework-", len(plan.Caches)), At: p.path(f.cache)})
		}
		for _, folder := range f.scratch {
			if plan.Start != "" && fs.ValidPath(p.path(folder)) {
				plan.Scratch = append(plan.Scratch, p.path(folder))
			}
		}
	}
	if n.root.uses("turbo") != "" {
		// By default Turborepo hides from its tasks every variable that it was not told of.
		plan.Env = append(plan.Env, "TURBO_ENV_MODE=loose", "TURBO_TELEMETRY_DISABLED=1")
	}
}

func (n *nodePlanner) addDev() {
	dev := &n.plan.Dev
	if len(n.plan.Installs) > 0 || n.root.config.Install != "" {
		dev.Install, dev.Installed = cmp.Or(n.root.config.Install, n.manager.name+" install"), "node_modules"
	}
	if n.root.noWeb {
		dev.Build = Sequence(n.plan.Build)
		return
	}
	for _, p := range []*nodePackage{n.served, n.root} {
		for _, script := range []string{"dev", "start:dev", "develop", "start", "serve"} {
			reached := p.reach("npm run " + script)
			if p.Scripts[script] != "" && (script == "dev" || watches(reached)) {
				dev.Command, dev.Reloads = within(p.dir, n.manager.run(script)), watches(reached)
				return
			}
		}
	}
	if n.framework.dev != "" && (n.plan.Start == "" || n.framework.start != "") {
		dev.Command, dev.Reloads = within(n.served.dir, n.framework.dev), true
		return
	}
	dev.Build = Sequence(n.plan.Build)
}

// prefersNode reports whether package.json describes the app itself, in a folder that has another language's files too.
func (a *app) prefersNode() bool {
	if !a.has("package.json") {
		return false
	}
	root, err := a.readPackage(".")
	if err != nil {
		return true // The Node provider reports it.
	}
	start := root.reach(cmp.Or(a.start, root.startScript()).command)
	if runs(start, "node", "nodemon", "tsx", "ts-node", "bun") {
		return true
	}
	return root.framework().server && !runs(start, "go", "python", "python3", "gunicorn", "uvicorn")
}

// addFrontEnd builds the pages or styles of a Go or Python app, when its package.json has a script for that.
func (a *app) addFrontEnd(plan *Plan) error {
	if !a.has("package.json") {
		return nil
	}
	project, err := a.readNodeProject()
	if err != nil || project.root.Scripts["build"] == "" {
		return err
	}
	plan.Bin = append(plan.Bin, "node_modules/.bin")
	useNode(plan, a.nodeVersion(project.root.Engines))
	plan.Build = append(plan.Build, project.addInstall(plan, "")...)
	if a.config.Build == "" {
		plan.because(`package.json has a "build" script, which runs first.`)
		plan.Build = append(plan.Build, project.root.expand(project.manager.run("build"))...)
	}
	return nil
}
