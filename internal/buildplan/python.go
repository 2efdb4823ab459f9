package buildplan

import (
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/problem"
)

// pythonApp is a Python project being planned.
type pythonApp struct {
	*app
	plan         *Plan
	requirements *requirements
	// sources are the files being searched for a framework's app.
	sources []string
}

// pythonEntries are the files that may hold a Python app, likeliest first.
var pythonEntries = []string{
	"streamlit_app.py", "main.py", "app.py", "server.py", "wsgi.py", "asgi.py", "application.py", "api.py", "run.py", "index.py", "Home.py",
	"app/main.py", "app/app.py", "app/__init__.py", "src/main.py", "src/app.py", "api/main.py", "api/index.py", "backend/main.py",
}

func planPython(a *app) (*Plan, error) {
	marker := a.first(append(Python.Manifests(), "manage.py")...)
	if marker == "" {
		marker = a.lonePythonServer()
	}
	if marker == "" || a.config.Static != "" && a.config.Build == "" || a.prefersNode() {
		return nil, nil
	}
	requirements, err := a.readRequirements()
	if err != nil {
		return nil, err
	}
	plan := &Plan{
		Kind: "Python",
		Bin:  []string{venv + "/bin", venv + "/Scripts"},
		Env:  []string{"PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1"},
	}
	plan.because("There is %s.", marker)
	if a.hasFolder("src") {
		plan.Env = append(plan.Env, "PYTHONPATH=src")
		plan.Dev.Env = []string{"PYTHONPATH=src"}
	}
	py := &pythonApp{app: a, plan: plan, requirements: requirements}
	if a.config.Static == "" {
		found, err := py.serve()
		if err != nil || !found {
			return nil, err
		}
	}

	version := a.pythonVersion(requirements.python)
	if version.Version != "" {
		plan.because("%s asks for Python %s.", version.From, version.Version)
	}
	plan.Toolchains = []Toolchain{version}
	afterPages := plan.Build
	plan.Build = py.addInstall()
	if err := a.addFrontEnd(plan); err != nil {
		return nil, err
	}
	if a.config.Build != "" {
		afterPages = []string{a.config.Build}
	}
	plan.Build = append(plan.Build, afterPages...)
	return plan, nil
}

// lonePythonServer returns the app's file in a folder that lists no requirements, or "".
func (a *app) lonePythonServer() string {
	if a.has("package.json") {
		return ""
	}
	if runs(a.start.command, append(pythonFrameworkPackages(), "python", "python3", "gunicorn", "uvicorn")...) {
		return "a Python start command"
	}
	file := a.first("app.py", "main.py", "server.py", "streamlit_app.py")
	if a.start.command == "" && file != "" && (a.siteFolder() == "" || containsAny(a.text(file), append(pythonFrameworkPackages(), "serve_forever")...)) {
		return file
	}
	return ""
}

func usePython(a *app, plan *Plan) { plan.Toolchains = append(plan.Toolchains, a.pythonVersion("")) }

func (a *app) pythonVersion(required string) Toolchain {
	version := Toolchain{Language: Python, Version: required}
	if required != "" {
		version.From = "pyproject.toml"
	}
	if lines := a.lines(a.first(".python-version", "runtime.txt")); len(lines) > 0 {
		numbers := strings.Split(strings.TrimPrefix(lines[0], "python-"), ".")
		version.Preferred = strings.Join(numbers[:min(2, len(numbers))], ".")
	}
	return version
}

// serve settles the start command. It reports false when the Python files are only tools beside a Node app.
func (py *pythonApp) serve() (bool, error) {
	py.recognise()
	plan, start := py.plan, py.start
	switch {
	case runsPythonDevServer(start.command) && plan.Start == "":
		return false, devServerError(start)
	case runsPythonDevServer(start.command):
		plan.because("The start command in %s runs a development server, so it is not used.", start.from)
	case start.command != "":
		plan.useStart(start)
	case plan.Start == "":
		file := py.first(pythonEntries...)
		if py.has("package.json") && file == "" {
			return false, nil
		}
		if file == "" {
			return false, problem.Errorf("Ghosty cannot tell how to start this Python app: it found no main.py or app.py, and no app of a framework that it knows (%s).", strings.Join(pythonFrameworkPackages(), ", ")).
				Then(`Set "start" in app.config.json to the command that runs it. If the folder is only web pages, set "static": "." instead.`)
		}
		plan.Start = "python " + shellWord(file)
		plan.because("%s starts the app.", file)
	}
	for _, server := range []string{"gunicorn", "uvicorn"} {
		if slices.Contains(strings.Fields(plan.Start), server) {
			py.requirements.require(server)
		}
	}
	return true, nil
}
