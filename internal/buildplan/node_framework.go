package buildplan

import (
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/problem"
)

// nodeFramework says how to recognise a framework. Each has a file of its own, framework_NAME.go, which registers it.
type nodeFramework struct {
	rank rank
	// packages are the dependencies that give it away.
	packages []string
	// describe returns a framework with no name if the package only borrows one of them, as for its tests.
	describe func(*nodePackage) framework

	// Each of these lists commands by their first words. devServers must never run in production, fileServers only
	// serve a static build, and appServers cannot start on one.
	devServers, fileServers, appServers []string
	// devProgram is a development server unless it is given one of productionSubcommands.
	devProgram string
}

var productionSubcommands = []string{"build", "preview", "start", "generate", "prepare", "export", "optimize", "telemetry"}

var nodeFrameworks []nodeFramework

func (f nodeFramework) register() bool {
	nodeFrameworks = append(nodeFrameworks, f)
	slices.SortFunc(nodeFrameworks, func(a, b nodeFramework) int { return byRank(a.rank, b.rank, a.packages[0], b.packages[0]) })
	return true
}

// framework is what a Node framework does when the app's scripts do not say. Its paths are relative to the package.
type framework struct {
	name string
	// evidence is the dependency that gave it away.
	evidence string
	build    string
	// rootBase is added to the build command when the site was set up to live below a path, as on GitHub Pages.
	rootBase string
	dev      string

	// A framework has a start command, or static folders, or neither if the app's own server file starts it.
	start      string
	static     []string
	singlePage bool
	// server is true if the app must never be shipped as static files.
	server bool
	// problem is why the framework cannot run here as it is set up. A start command of the app's own outranks it.
	problem *problem.Problem

	// afterBuild, if set, returns the commands that complete the build for a start command.
	afterBuild func(start string) []string
	// warning is what only the app's own settings can mend.
	warning *api.Warning

	env, buildEnv []string
	// cache lasts from one build to the next, and scratch is writable at run time.
	cache   string
	scratch []string
}

// always describes a framework that has no settings to read.
func always(f framework) func(*nodePackage) framework {
	return func(*nodePackage) framework { return f }
}

// isApp reports whether the framework knows how to serve the package with no script.
func (f framework) isApp() bool { return f.start != "" || f.static != nil }

// framework recognises the package's framework. It has no name if there is none.
func (p *nodePackage) framework() framework {
	for _, candidate := range nodeFrameworks {
		if evidence := p.uses(candidate.packages...); evidence != "" {
			if found := candidate.describe(p); found.name != "" {
				found.evidence = evidence
				return found
			}
		}
	}
	return framework{}
}

// isDevServer reports whether a call starts a server that is meant only for development.
func isDevServer(call []string) bool {
	isBare := len(call) == 1 || !slices.Contains(productionSubcommands, call[1])
	ofFramework := func(f nodeFramework) bool { return call[0] == f.devProgram && isBare || isDevCall(call, f.devServers) }
	return slices.ContainsFunc(nodeFrameworks, ofFramework) ||
		call[0] == "parcel" && isBare || isNxServer(call) ||
		isCall(call, "webpack serve", "webpack-dev-server", "rsbuild dev", "rspack serve", "ember serve", "quasar dev",
			"vercel dev", "netlify dev", "turbo dev", "turbo run dev")
}

// isDevCall is isCall, except that a flag at the end of a command may stand anywhere in the call.
func isDevCall(call, commands []string) bool {
	return slices.ContainsFunc(commands, func(command string) bool {
		program, flag, hasFlag := strings.Cut(command, " --")
		return isCall(call, program) && (!hasFlag || slices.Contains(call, "--"+flag))
	})
}

func isFrameworksFileServer(call []string) bool {
	return slices.ContainsFunc(nodeFrameworks, func(f nodeFramework) bool { return isCall(call, f.fileServers...) })
}

func runsFrameworksAppServer(command string) bool {
	return slices.ContainsFunc(nodeFrameworks, func(f nodeFramework) bool { return runs(command, f.appServers...) })
}

func wrongAdapter(adapter, wanted, file string) *problem.Problem {
	return problem.Errorf("The app is built with %s, whose output runs only on that company's hosting.", adapter).
		Then("Install %s, and use it in its place in %s.", wanted, file)
}
