package buildplan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// pythonFramework says how to recognise a framework. Each has a file of its own, framework_NAME.go, which registers it.
type pythonFramework struct {
	rank rank
	// pkg is its name in the package index. It is installed even if the app does not list it.
	pkg string
	// recognise looks for the framework's app among the sources. If there is one, it calls use and returns true.
	recognise func(*pythonApp) bool
	// devServer holds words that, all together in a command, start the framework's development server.
	devServer []string
}

var pythonFrameworks []pythonFramework

func (f pythonFramework) register() bool {
	pythonFrameworks = append(pythonFrameworks, f)
	slices.SortFunc(pythonFrameworks, func(a, b pythonFramework) int { return byRank(a.rank, b.rank, a.pkg, b.pkg) })
	return true
}

func pythonFrameworkPackages() (packages []string) {
	for _, f := range pythonFrameworks {
		packages = append(packages, f.pkg)
	}
	return packages
}

// gunicorn serves a WSGI app on PORT. One process keeps what the app holds in memory whole, and threads keep it responsive.
const gunicorn = "python -m gunicorn --bind 0.0.0.0:$PORT --threads 8 --timeout 0 "

// Both servers take the forwarded scheme from any proxy with this, even in a start command of the app's own.
var _ = proxyRule{packages: []string{"gunicorn", "uvicorn"}, env: []string{"FORWARDED_ALLOW_IPS=*"}}.register()

func runsPythonDevServer(command string) bool {
	words := strings.Fields(command)
	lacks := func(word string) bool { return !slices.Contains(words, word) }
	// A command that ends in Gunicorn may run any of a framework's other commands first.
	return !lacks("--reload") || lacks("gunicorn") && slices.ContainsFunc(pythonFrameworks, func(f pythonFramework) bool {
		return len(f.devServer) > 0 && !slices.ContainsFunc(f.devServer, lacks)
	})
}

// recognise looks for a framework's app in the files with a usual name, and then in the others near the top.
func (py *pythonApp) recognise() {
	usual := slices.DeleteFunc(slices.Clone(pythonEntries), func(file string) bool { return !py.has(file) })
	if py.recogniseIn(usual) {
		return
	}
	if len(usual) == 0 || slices.ContainsFunc(pythonFrameworkPackages(), py.requirements.has) {
		const most = 50
		others := py.glob("*.py", "*/main.py", "*/app.py", "*/__init__.py", "src/*/main.py", "src/*/app.py", "src/*/__init__.py")
		py.recogniseIn(others[:min(len(others), most)])
	}
}

func (py *pythonApp) recogniseIn(sources []string) bool {
	py.sources = sources
	for _, f := range pythonFrameworks {
		if f.recognise(py) {
			py.requirements.require(f.pkg)
			return true
		}
	}
	return false
}

// use records the framework that was recognised.
func (py *pythonApp) use(name, file, start, dev string) {
	py.plan.Kind = "Python (" + name + ")"
	py.plan.because("%s holds a %s app.", file, name)
	py.plan.Start, py.plan.Dev.Command, py.plan.Dev.Reloads = start, dev, true
}

// pythonObject is a web application as a server names it.
type pythonObject struct {
	file, name string
	// factory is true if name is a function that returns the application.
	factory bool
}

func (o pythonObject) module() string {
	file := strings.TrimPrefix(strings.TrimSuffix(o.file, "/__init__.py"), "src/")
	return strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".")
}

func (o pythonObject) String() string { return fmt.Sprintf("%s:%s", o.module(), o.name) }

// findObject looks for `app = Class(`, or failing that for a create_app function in an app that requires the class's package.
func (py *pythonApp) findObject(class string) (pythonObject, bool) {
	var factory pythonObject
	required := py.requirements.has(strings.ToLower(class))
	for _, file := range py.sources {
		text := py.text(file)
		for line := range strings.Lines(text) {
			target, value, assigns := strings.Cut(line, "=")
			name, _, _ := strings.Cut(target, ":")
			called, _, _ := strings.Cut(strings.TrimSpace(value), "(")
			name = strings.TrimRight(name, " ")
			if assigns && name != "" && !strings.ContainsAny(name, " \t#.") && (path.Ext("."+called) == "."+class || called == "create_app" && required) {
				return pythonObject{file: file, name: name}, true
			}
			if strings.HasPrefix(line, "def create_app(") && strings.Contains(text, class+"(") {
				factory = cmp.Or(factory, pythonObject{file, "create_app", true})
			}
		}
	}
	return factory, factory.factory
}
