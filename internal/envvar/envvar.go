// Package envvar finds out how an app's code uses environment variables: whether it reads one, and at which stage.
package envvar

import (
	"cmp"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/buildplan"
)

// Bundled reports whether frameworks write a variable of this name into the code that browsers get.
func Bundled(name string) bool {
	prefixes := []string{"VITE_", "NEXT_PUBLIC_", "REACT_APP_", "PUBLIC_", "NUXT_PUBLIC_", "GATSBY_", "EXPO_PUBLIC_", "VUE_APP_"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Use is what the code does with one variable. The zero value is a variable that it does not read.
type Use struct {
	// File and Line are a place that reads it: one that requires it, if any does.
	File string
	Line int
	// Build and Run say when it is read.
	Build, Run bool
	// Public is set if its value ends up where every visitor can read it.
	Public bool
	// Required is set if a browser's code uses it with no default, and without first asking whether it is set.
	Required bool
}

// Target is the target of a secret that serves this use.
func (u Use) Target() string {
	switch {
	case !u.Build:
		return api.TargetLive
	case !u.Run:
		return api.TargetBuild
	}
	return api.TargetLive + "," + api.TargetBuild
}

// A search reads the start of this many files.
const (
	maxFiles = 5000
	maxFile  = 512 << 10
)

var patterns = sync.OnceValue(func() (p struct{ source, otherSource, test, settings, bundler, comment *regexp.Regexp }) {
	p.source = regexp.MustCompile(`\.([cm]?[jt]sx?|vue|svelte|astro|html|py|go|prisma|sh)$|^(package\.json|Procfile|requirements\.txt|pyproject\.toml|\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml)$`)
	p.otherSource = regexp.MustCompile(`\.(php|e?rb|ru|java|kts?|scala|clj|rs|cs|fs|exs?|swift|dart|pl|[rR]|ya?ml|toml|properties|conf|ini|xml|template)$`)
	p.test = regexp.MustCompile(`^(tests?|__tests__|e2e|cypress|vendor|\.?venv|site-packages|supabase)$|_test\.go$|\.(test|spec|min|d)\.\w+$`)
	p.bundler = regexp.MustCompile(`^(vite|next|nuxt|astro|svelte|webpack|rollup|rsbuild|vue|remix|react-router|gatsby)[.-]config\.`)
	p.settings = regexp.MustCompile(`^(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|requirements\.txt|pyproject\.toml)$`)
	p.comment = regexp.MustCompile(`^\s*(//|#|\*|/\*|<!--)`)
	return p
})

// libraries read variables that the app's own code never names. The key is how those start.
var libraries = map[string][]string{
	"OPENAI_": {"openai"}, "ANTHROPIC_": {"anthropic"}, "GROQ_": {"groq"}, "XAI_": {"@ai-sdk/xai"}, "RESEND_": {"resend"},
	"GEMINI_": {"genai"}, "GOOGLE_GENERATIVE_AI_": {"@ai-sdk/google"}, "AWS_": {"@aws-sdk/", "boto3", "aws-sdk-go"},
	"AUTH_": {"next-auth", "@auth/"}, "NEXTAUTH_": {"next-auth"}, "BETTER_AUTH_": {"better-auth"},
	"CLERK_": {"@clerk/"}, "NEXT_PUBLIC_CLERK_": {"@clerk/nextjs"}, "UPSTASH_": {"@upstash/"}, "CLOUDINARY_": {"cloudinary"},
}

// Find searches the code for some variables. The plan is nil for code that cannot be built.
func Find(code fs.FS, plan *buildplan.Plan, names []string) map[string]Use {
	s := search{code: code, uses: map[string]Use{}, names: names}
	if plan != nil {
		s.static, s.buildCommands, s.start = len(plan.Commands()) == 0, s.withScripts(strings.Join(plan.Build, "\n")), s.withScripts(strings.Join(plan.Commands(), "\n"))
	}
	if plan != nil && plan.Dockerfile != "" {
		s.static, s.dockerfile = false, plan.Dockerfile
	}
	files := 0
	fs.WalkDir(code, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && file != "." && (entry.Name()[0] == '.' || patterns().test.MatchString(entry.Name())):
			return fs.SkipDir
		case entry.Type().IsRegular() && s.searches(file) && !patterns().test.MatchString(entry.Name()):
			if files++; files > maxFiles {
				return fs.SkipAll
			}
			s.inFile(file, s.read(file))
		}
		return nil
	})
	for _, name := range names {
		if use := s.uses[name]; Bundled(name) || SignsIn(name) {
			use.Build, use.Public, use.Run = true, Bundled(name), Bundled(name) && !s.static
			s.uses[name] = use
		}
	}
	return s.uses
}

// GitCredentials is the build secret that signs git in, for private dependencies.
const GitCredentials = "GIT_CREDENTIALS"

// RegistryCredentials is the build secret that signs in to registries, for private images.
const RegistryCredentials = "REGISTRY_CREDENTIALS"

// SignsIn reports whether a variable is one of those two.
func SignsIn(name string) bool { return name == GitCredentials || name == RegistryCredentials }

type search struct {
	code  fs.FS
	names []string
	uses  map[string]Use
	// static is set for a site with no process. The commands include the scripts that they run.
	static               bool
	buildCommands, start string
	// dockerfile is the one that builds the app, if any does.
	dockerfile string
}

// searches reports a file that may name a variable. An app with a Dockerfile may be in any language.
func (s *search) searches(file string) bool {
	return patterns().source.MatchString(path.Base(file)) || s.dockerfile != "" && (file == s.dockerfile || patterns().otherSource.MatchString(file))
}

func (s *search) read(file string) string {
	opened, err := s.code.Open(file)
	if err != nil {
		return ""
	}
	defer opened.Close()
	text, _ := io.ReadAll(io.LimitReader(opened, maxFile))
	return string(text)
}

// withScripts adds to a command the lines of package.json that it, or they in turn, may run.
func (s *search) withScripts(command string) string {
	scripts := regexp.MustCompile(`"(?:pre|post)?([\w:-]+)"\s*:\s*"((?:\\.|[^"\\])*)"`).FindAllStringSubmatch(s.read("package.json"), -1)
	for range 3 {
		for _, script := range scripts {
			if (strings.Contains(command+"\n", "run "+script[1]+"\n") || strings.Contains(command, "run "+script[1]+" ")) && !strings.Contains(command, script[2]) {
				command += "\n" + script[2]
			}
		}
	}
	return command
}

func (s *search) inFile(file, text string) {
	base := path.Base(file)
	settings, bundler := patterns().settings.MatchString(base), patterns().bundler.MatchString(base)
	// A file that a bundler is given, as in "esbuild server.ts", is not run by the build.
	buildScript := regexp.MustCompile(`\b(node|tsx|ts-node|bun|python3?|sh|bash) (\./)?`+regexp.QuoteMeta(file)+`\b`).MatchString(s.buildCommands) && !strings.Contains(s.start, file)
	if strings.Contains(text, "BaseSettings") {
		text = strings.ToUpper(text) // Pydantic names its variables in lower case.
	}
	for _, name := range s.names {
		use := s.uses[name]
		if (base == "package.json" || settings) && readByLibrary(name, text) {
			use.File, use.Run = cmp.Or(use.File, file), !s.static
		}
		for at := range occurrences(text, name) {
			start := strings.LastIndexByte(text[:at], '\n') + 1
			before, after := text[start:at], text[at+len(name):]
			if !settings && patterns().comment.MatchString(before) || base == "package.json" && !strings.HasSuffix(strings.TrimSuffix(before, "{"), "$") {
				continue
			}
			required := Bundled(name) && requires(name, before, after, text)
			if use.File == "" || required && !use.Required {
				use.File, use.Line = file, strings.Count(text[:at], "\n")+1
			}
			use.Required = use.Required || required
			switch {
			case file == s.dockerfile:
				// Only an ARG or a secret mount hands a variable to a step, and only ENV or the command to the app.
				instruction, _, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(before)), " ")
				use.Build = use.Build || instruction == "ARG" || strings.Contains(before, "type=secret")
				use.Run = use.Run || instruction == "ENV" || instruction == "CMD" || instruction == "ENTRYPOINT"
			case bundler:
				inlines := strings.Contains(text, "define:") || strings.Contains(text, "DefinePlugin") || strings.Contains(text, " env: {")
				use.Build, use.Public, use.Run = true, use.Public || inlines, use.Run || !s.static
			case s.static, settings, buildScript, base == "package.json" && strings.Contains(s.buildCommands, name),
				strings.Contains(text, "$env/static/"), strings.HasSuffix(before, "import.meta.env."):
				use.Build = true
			default:
				use.Run = true
			}
		}
		if use.File != "" {
			s.uses[name] = use
		}
	}
}

func readByLibrary(name, manifest string) bool {
	for prefix, packages := range libraries {
		if strings.HasPrefix(name, prefix) && slices.ContainsFunc(packages, func(name string) bool { return strings.Contains(manifest, name) }) {
			return true
		}
	}
	return false
}

// occurrences yields the offsets at which a name stands as a whole word.
func occurrences(text, name string) func(yield func(int) bool) {
	inWord := func(at int) bool {
		if at < 0 || at >= len(text) {
			return false
		}
		c := text[at]
		return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return func(yield func(int) bool) {
		for at := 0; ; at += len(name) {
			found := strings.Index(text[at:], name)
			if at += found; found < 0 || !inWord(at-1) && !inWord(at+len(name)) && !yield(at) {
				return
			}
		}
	}
}
