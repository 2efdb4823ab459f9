package buildplan

import "slices"

// Language names a programming language, and its toolchain.
type Language string

const (
	Node   Language = "Node"
	Go     Language = "Go"
	Python Language = "Python"
)

// language is a row of the table of languages. The server finds its toolchain through toolchains.Set.Find.
type language struct {
	name Language
	// manifests list an app's dependencies or otherwise show its language, and lockfiles pin them.
	manifests, lockfiles []string
	// plan is nil for a language that Ghosty recognises but cannot build.
	plan provider
	// use adds the toolchain to a plan whose commands run one of programs.
	programs []string
	use      func(*app, *Plan)
}

// languages is the table, in the order in which the providers are asked.
func languages() []language {
	return []language{
		{name: Go, plan: planGo, use: useGo, programs: []string{"go"}, manifests: []string{"go.mod"}},
		{
			name: Python, plan: planPython, use: usePython, programs: []string{"python", "python3"},
			manifests: []string{"requirements.txt", "pyproject.toml", "Pipfile"}, lockfiles: []string{"uv.lock", "poetry.lock"},
		},
		{
			name: Node, plan: planNode, use: func(a *app, plan *Plan) { useNode(plan, a.nodeVersion(nil)) }, programs: []string{"node", "npm"},
			manifests: []string{"package.json"}, lockfiles: []string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"},
		},
		{name: "PHP", manifests: []string{"index.php", "composer.json"}},
		{name: "Ruby", manifests: []string{"Gemfile"}},
		{name: "Rust", manifests: []string{"Cargo.toml"}},
		{name: "Java", manifests: []string{"pom.xml", "build.gradle", "build.gradle.kts"}},
		{name: "Elixir", manifests: []string{"mix.exs"}},
		{name: ".NET", manifests: []string{"Program.cs"}},
		{name: "Deno", manifests: []string{"deno.json", "deno.jsonc"}},
	}
}

// Manifests names the files in which an app of the language lists its dependencies.
func (l Language) Manifests() []string {
	all := languages()
	return all[slices.IndexFunc(all, func(row language) bool { return row.name == l })].manifests
}

// DependencyFiles names the manifests and lockfiles of every language.
func DependencyFiles() (files []string) {
	for _, l := range languages() {
		files = slices.Concat(files, l.manifests, l.lockfiles)
	}
	return files
}

// unsupportedLanguage returns the first language that has no provider and has a manifest in the folder, and that file.
func (a *app) unsupportedLanguage() (Language, string) {
	for _, l := range languages() {
		if l.plan == nil && a.first(l.manifests...) != "" {
			return l.name, a.first(l.manifests...)
		}
	}
	return "", ""
}
