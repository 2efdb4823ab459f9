package buildplan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/problem"
)

// writeDockerfile is the way out for an app that detection cannot build.
const writeDockerfile = "Write a Dockerfile beside app.config.json, and deploy again: Ghosty builds it without Docker. The manual's page on Dockerfiles has a short one for PHP, Ruby and Java."

// dockerfile returns the folder's own Dockerfile, or "".
func (a *app) dockerfile() string { return a.first("Dockerfile", "dockerfile", "Containerfile") }

// Dockerfile is one as BuildKit reads it.
type Dockerfile struct {
	Stages []instructions.Stage
	// Globals are the ARGs before the first FROM.
	Globals []instructions.ArgCommand
	Escape  rune
}

// ParseDockerfile returns BuildKit's own errors, which know their line.
func ParseDockerfile(text io.Reader) (Dockerfile, error) {
	parsed, err := parser.Parse(text)
	if err != nil {
		return Dockerfile{}, err
	}
	// Without a linter, a comment that configures one is a panic.
	stages, globals, err := instructions.Parse(parsed.AST, linter.New(&linter.Config{}))
	return Dockerfile{stages, globals, parsed.EscapeToken}, err
}

// detect uses a Dockerfile if the config names one, or if nothing else can build the folder.
func (a *app) detect() (*Plan, error) {
	if err := a.readDeclaredCommands(); err != nil {
		return nil, err
	}
	if file := a.config.Dockerfile; file != "" {
		if !a.has(file) {
			return nil, &problem.Problem{Cause: fmt.Sprintf(`"dockerfile" names %.200q, which the deployed folder does not have.`, file), Next: "Write its path from the folder of app.config.json, in the same letter case.", File: appconfig.FileName}
		}
		return a.planDockerfile(file, appconfig.FileName+" names "+file+".")
	}
	plan, err := a.detectLanguage()
	// A mistake on some line of a file is for its author to mend, and no reason to build the app in another way.
	if refused, ok := errors.AsType[*problem.Problem](err); ok && refused.Line == 0 && a.dockerfile() != "" && !a.config.PlansBuild() {
		return a.planDockerfile(a.dockerfile(), "Nothing but its "+a.dockerfile()+" can build this folder. "+refused.Cause)
	}
	if err == nil {
		a.addPackages(plan)
	}
	return plan, err
}

// planDockerfile leaves checking the file to the build. Its CMD outranks a Procfile, which is written for a host without it.
func (a *app) planDockerfile(file, why string) (*Plan, error) {
	plan := &Plan{Kind: "Dockerfile", Dockerfile: file, Migrate: a.migrate.command}
	plan.because("%s", why)
	if a.config.Start != "" {
		plan.useStart(a.start)
	}
	a.migrateBeforeStart(plan)
	a.finishBackground(plan)
	return plan, plan.check()
}

// addPackages also points Puppeteer at Debian's Chromium, in place of the one that it would download outside the release.
func (a *app) addPackages(plan *Plan) {
	if plan.Packages = a.config.Packages; len(plan.Packages) == 0 {
		return
	}
	plan.because("%s lists Debian packages, so the app is built and run on the server's base image.", appconfig.FileName)
	if slices.Contains(plan.Packages, "chromium") {
		env := []string{"PUPPETEER_EXECUTABLE_PATH=/usr/bin/chromium", "PUPPETEER_SKIP_DOWNLOAD=1"}
		plan.Env = append(plan.Env, env...)
		for i := range plan.Installs {
			plan.Installs[i].Env = slices.Concat(plan.Installs[i].Env, env)
		}
	}
}

// DetectLocal plans an app for a builder's computer, where no Dockerfile is built.
func DetectLocal(source fs.FS, config appconfig.Config) (*Plan, error) {
	// With a Dockerfile, the start command is one for its image.
	if config.Dockerfile != "" {
		config.Dockerfile, config.Start = "", ""
	}
	plan, err := Detect(source, config)
	if err == nil && plan.Dockerfile != "" {
		return nil, problem.Errorf("Only its Dockerfile says how to run this app, and that is built on the server.").
			Then("Use `ghosty preview` to try it there, or run it here with its language's own tools.")
	}
	return plan, err
}
