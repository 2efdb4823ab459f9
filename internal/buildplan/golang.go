package buildplan

import (
	"go/parser"
	"go/token"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/problem"
)

const goBin = workFolder + "/bin"

// planGo compiles a Go app into one program. Modules and compiled packages live in a cache, not in the release.
func planGo(a *app) (*Plan, error) {
	marker := a.first("go.mod", "go.work", "main.go")
	if marker == "" || a.config.Static != "" || a.prefersNode() {
		return nil, nil
	}
	plan := &Plan{Kind: "Go", Bin: []string{goBin}}
	plan.because("There is %s.", marker)
	useGo(a, plan)
	if err := a.addFrontEnd(plan); err != nil {
		return nil, err
	}
	plan.Build = append(plan.Build, nonEmpty(a.config.Install, a.config.Build)...)

	if a.buildGoBackground(plan, marker) && a.noWeb {
		return plan, nil
	}

	start := a.start
	target, arguments := goRun(start.command)
	if target != "" {
		// The running app has neither the compiler's cache nor the time to compile.
		start.command = strings.Join(append([]string{goProgram()}, arguments...), " ")
	}
	if start.command != "" {
		plan.useStart(start)
	} else {
		plan.Start = goProgram()
	}
	if target == "" && start.command != "" && a.config.Build != "" {
		plan.Dev = Dev{Build: Sequence(plan.Build), Command: plan.Start}
		return plan, nil
	}

	if target == "" {
		var err error
		if target, err = a.goMain(marker, plan); err != nil {
			return nil, err
		}
	}
	plan.Build = append(plan.Build, a.goBuild(marker, a.goOutput(plan.Start), target))
	plan.Dev.Command = "go run " + target
	if a.noWeb && a.goOutput(plan.Start) != goBin+"/"+goProgram() {
		a.background[0].dev = plan.Dev.Command + strings.TrimPrefix(plan.Start, strings.Fields(plan.Start)[0])
	}
	return plan, nil
}

// goRun splits a plain "go run" command. The target is empty for any other.
func goRun(command string) (target string, arguments []string) {
	words := strings.Fields(command)
	if len(words) < 3 || words[0] != "go" || words[1] != "run" || words[2][0] == '-' || len(chain(command)) != 1 {
		return "", nil
	}
	end := 3
	for end < len(words) && strings.HasSuffix(words[end], ".go") {
		end++
	}
	return strings.Join(words[2:end], " "), words[end:]
}

func (a *app) goBuild(marker, output, target string) string {
	flags := `-trimpath -ldflags="-s -w"`
	if marker == "go.mod" && a.first("go.sum", "go.work", "vendor/modules.txt") == "" {
		flags += " -mod=mod" // Lets the build write the missing go.sum.
	}
	return "go build " + flags + " -o " + shellWord(output) + " " + target
}

func useGo(_ *app, plan *Plan) {
	plan.Toolchains = append(plan.Toolchains, Toolchain{Language: Go})
	// Go makes its module cache read-only unless told, and then nothing can delete it.
	plan.BuildEnv = append(plan.BuildEnv, "GOFLAGS=-modcacherw -buildvcs=false")
	plan.Caches = append(plan.Caches, Cache{Name: "go", Variables: map[string]string{"GOPATH": "path", "GOCACHE": "build"}})
}

func goProgram() string {
	if runtime.GOOS == "windows" {
		return "go-app.exe"
	}
	return "go-app"
}

// goOutput returns where the program must be written for the start command to find it.
func (a *app) goOutput(start string) string {
	words := strings.Fields(start)
	program := words[max(0, slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") }))]
	switch {
	case path.IsAbs(program), a.has(path.Clean(program)), slices.Contains([]string{"sh", "bash", "cd", "exec", "env"}, program):
		return goBin + "/" + goProgram()
	case strings.Contains(program, "/"):
		return path.Clean(program)
	default:
		return goBin + "/" + program
	}
}

// goMain finds the main package, as arguments for go build.
func (a *app) goMain(marker string, plan *Plan) (string, error) {
	if marker == "main.go" {
		files := slices.DeleteFunc(a.glob("*.go"), func(file string) bool { return strings.HasSuffix(file, "_test.go") })
		for i, file := range files {
			files[i] = shellWord("./" + file)
		}
		return strings.Join(files, " "), nil
	}
	var folders []string
	for _, pattern := range []string{"main.go", "*.go", "cmd/*.go", "cmd/*/*.go", "*/*.go", "*/cmd/*/*.go"} {
		if folders = a.goMainFolders(pattern); len(folders) > 0 {
			break
		}
	}
	if len(folders) == 0 {
		return "", &problem.Problem{Cause: "This Go module has no main package at its top or under cmd/.", Next: `Add one, or set "start" in app.config.json to "go run ./path/to/it".`}
	}
	folder := pick(folders, a.config.Name, "server", "web", "api", "app")
	if folder == "" {
		return "", problem.Errorf("This Go module has several programs: %s.", strings.Join(folders, ", ")).
			Then(`Say which one is the app in app.config.json, as in "start": "go run ./%s".`, folders[0])
	}
	if folder == "." {
		plan.because("The main package is at the top of the folder.")
		return ".", nil
	}
	plan.because("The main package is in %s.", folder)
	return shellWord("./" + folder), nil
}

func (a *app) goMainFolders(pattern string) []string {
	var folders []string
	for _, file := range a.glob(pattern) {
		if strings.HasSuffix(file, "_test.go") || slices.Contains(folders, path.Dir(file)) {
			continue
		}
		// A file that does not parse is the compiler's to report, so what was read of it is enough.
		text := a.text(file)
		header, _ := parser.ParseFile(token.NewFileSet(), file, text, parser.PackageClauseOnly)
		if header != nil && header.Name.Name == "main" && !containsAny(text, "//go:build ignore", "//go:build tools") {
			folders = append(folders, path.Dir(file))
		}
	}
	return folders
}

// pick returns the only folder, or else the first one with a likely name, or else "".
func pick(folders []string, names ...string) string {
	if len(folders) == 1 {
		return folders[0]
	}
	for _, name := range names {
		if i := slices.IndexFunc(folders, func(folder string) bool { return path.Base(folder) == name }); i >= 0 {
			return folders[i]
		}
	}
	return ""
}
