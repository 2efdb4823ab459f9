package buildplan_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/buildplan"
	"github.com/ghosty/ghosty/internal/problem"
)

// files is an app's folder. Its app.config.json is optional.
type files map[string]string

func (f files) fs() fstest.MapFS {
	source := fstest.MapFS{}
	for name, content := range f {
		source[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return source
}

func (f files) detect(t *testing.T) (*buildplan.Plan, error) {
	t.Helper()
	config := appconfig.Config{Name: "shop"}
	if text, ok := f[appconfig.FileName]; ok {
		var err error
		if config, err = appconfig.Parse([]byte(`{"name": "shop", ` + text + `}`)); err != nil {
			t.Fatal(err)
		}
	}
	return buildplan.Detect(f.fs(), config)
}

func (f files) plan(t *testing.T) *buildplan.Plan {
	t.Helper()
	plan, err := f.detect(t)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// manifest writes a package.json with these scripts and dependencies.
func manifest(scripts string, dependencies ...string) string {
	var entries []string
	for _, name := range dependencies {
		entries = append(entries, fmt.Sprintf("%q: %q", name, "^2.0.0"))
	}
	return fmt.Sprintf(`{"scripts": {%s}, "dependencies": {%s}}`, scripts, strings.Join(entries, ", "))
}

// outcome is what matters most in a plan. Static is the likeliest folder, with " spa" after it for a single-page app.
type outcome struct{ Kind, Build, Start, Static string }

type scenario struct {
	files files
	want  outcome
}

func check(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			plan := s.files.plan(t)
			got := outcome{Kind: plan.Kind, Build: strings.Join(plan.Build, "; "), Start: plan.Start}
			if len(plan.Static) > 0 {
				got.Static = plan.Static[0]
			}
			if plan.SinglePage {
				got.Static += " spa"
			}
			if diff := cmp.Diff(s.want, got); diff != "" {
				t.Error(diff)
			}
			if len(plan.Reasons) == 0 {
				t.Error("the plan gives no reason")
			}
		})
	}
}

const listener = `require("http").createServer().listen(process.env.PORT)`

func TestPlainSitesAndDeclaredCommands(t *testing.T) {
	check(t, map[string]scenario{
		"a page":               {files{"index.html": ""}, outcome{"Static site", "", "", "."}},
		"in public":            {files{"public/index.html": ""}, outcome{"Static site", "", "", "public"}},
		"with its own scripts": {files{"index.html": "", "app.js": "history.listen(draw)", "api/client.js": "fetch(url)"}, outcome{"Static site", "", "", "."}},
		"with a Dockerfile":    {files{"index.html": "", "Dockerfile": "FROM nginx"}, outcome{"Static site", "", "", "."}},
		"with editing tools": {
			files{"index.html": "", "package.json": `{"scripts": {"start": "live-server"}, "devDependencies": {"live-server": "1"}}`},
			outcome{"Static site", "", "", "."},
		},
		"named in the config":                   {files{"web/index.html": "", "server.js": listener, "app.config.json": `"static": "web"`}, outcome{"Static site", "", "", "web"}},
		"a Procfile":                            {files{"Procfile": "\ufeff# ours\r\nworker: ./work\r\nweb: ./serve --port $PORT\r\n"}, outcome{"Custom", "", "./serve --port $PORT", ""}},
		"a Procfile with bare carriage returns": {files{"Procfile": "web: ./serve\rworker: ./work\r"}, outcome{"Custom", "", "./serve", ""}},
		"the config outranks a Procfile": {
			files{"Procfile": "web: ./old", "app.config.json": `"install": "make deps", "build": "make", "start": "./new"`},
			outcome{"Custom", "make deps; make", "./new", ""},
		},
	})
}

func TestACommandBringsTheToolchainItCalls(t *testing.T) {
	plan := files{"app.config.json": `"build": "cd web && npm ci && npm run build", "start": "cd api && python3 serve.py"`}.plan(t)
	for _, language := range []buildplan.Language{buildplan.Node, buildplan.Python} {
		if _, ok := plan.Needs(language); !ok {
			t.Errorf("no %s in %v", language, plan.Toolchains)
		}
	}
}

func TestAFolderThatCannotBeBuiltIsToldWhy(t *testing.T) {
	for want, folder := range map[string]files{
		"nothing in this folder":          {"notes.txt": ""},
		`set "static": "pages"`:           {"pages/index.html": ""},
		"has a NUL character":             {"Procfile": "web: ./a\x00"},
		"a PHP app":                       {"index.html": "", "index.php": ""},
		"a Ruby app":                      {"Gemfile": "", "public/index.html": ""},
		`"site" seems to hold one`:        {"site/package.json": "{}"},
		"Rename the main page (Home.HTML": {"Home.HTML": ""},
		`no "web" line`:                   {"Procfile": "release: ./migrate"},
		"server code (backend/serve.py)":  {"index.html": "", "backend/serve.py": ""},
		"server code (api/send.js)":       {"index.html": "", "api/send.js": "res.status(200)", "package.json": manifest("", "vite")},
		"not valid JSON, at line 3":       {"package.json": "{\n\"name\": \"x\",\n}"},
		"wrong kind (number) at line 2":   {"package.json": "{\n\"dependencies\": {\"a\": 1}}"},
		`no "start" script`:               {"public/index.html": "", "package.json": manifest("", "express")},
		"runs a development server":       {"package.json": manifest(`"start": "concurrently \"npm:ui\" \"node api.js\"", "ui": "vite"`, "express")},
		"Install @astrojs/node":           {"package.json": manifest("", "astro", "@astrojs/vercel"), "astro.config.mjs": "export default {adapter: vercel()}"},
		"Cloudflare Workers":              {"package.json": manifest("", "hono", "wrangler"), "wrangler.toml": `main = "src/index.ts"`},
		"several apps: a, b":              {"package.json": `{"workspaces": ["*"]}`, "a/package.json": manifest("", "next"), "b/package.json": manifest("", "next")},
		"several programs: cmd/a, cmd/b":  {"go.mod": "", "cmd/a/a.go": "package main", "cmd/b/b.go": "package main"},
		"no main package":                 {"go.mod": "", "lib.go": "package lib"},
		"how to start this Python app":    {"requirements.txt": "requests", "index.html": ""},
		"Correct line 2":                  {"pyproject.toml": "[project]\nname = \n"},
	} {
		_, err := folder.detect(t)
		if refusal, ok := errors.AsType[*problem.Problem](err); !ok || refusal.Next == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// listingFS records which folders are listed.
type listingFS struct {
	fstest.MapFS
	listed []string
}

func (l *listingFS) ReadDir(name string) ([]fs.DirEntry, error) {
	l.listed = append(l.listed, name)
	return l.MapFS.ReadDir(name)
}

func (l *listingFS) Glob(pattern string) ([]string, error) {
	l.listed = append(l.listed, pattern)
	return l.MapFS.Glob(pattern)
}

func TestPlanningAnAppWithNothingToBuildListsNoFolder(t *testing.T) {
	for _, folder := range []files{
		{"index.html": "", "pages/a.html": ""},
		{"package.json": manifest(`"start": "node server.js"`, "express"), "server.js": listener, "src/a.js": ""},
		{"package.json": manifest("", "express"), "src/index.js": listener},
	} {
		source := &listingFS{MapFS: folder.fs()}
		if _, err := buildplan.Detect(source, appconfig.Config{}); err != nil || len(source.listed) > 0 {
			t.Errorf("listed %v, %v", source.listed, err)
		}
	}
}

func TestLinksThatMakeAPatternEndlessAreRefused(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, files{"package.json": `{"workspaces": ["` + strings.Repeat("*/", 30) + `"]}`}.fs())
	for _, name := range []string{"a", "b", "c", "d"} {
		err = errors.Join(err, os.Symlink(".", filepath.Join(dir, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := buildplan.Detect(os.DirFS(dir), appconfig.Config{}); err == nil || !strings.Contains(err.Error(), "too many files") {
		t.Errorf("got %v", err)
	}
}

func TestTheDevCommandSaysWhetherItReloads(t *testing.T) {
	type dev struct {
		command string
		reloads bool
	}
	for want, folder := range map[dev]files{
		{"npm run dev", true}:                      {"index.html": "", "package.json": manifest(`"dev": "vite"`, "vite")},
		{"npm run dev", false}:                     {"package.json": manifest(`"dev": "node a.js", "start": "node a.js"`)},
		{"pnpm run dev", true}:                     {"pnpm-lock.yaml": "", "package.json": manifest(`"dev": "node --watch a.js", "start": "node a.js"`)},
		{"npm run start", true}:                    {"package.json": manifest(`"start": "ng serve"`, "@angular/cli")},
		{"node server.js", false}:                  {"server.js": listener},
		{"go run ./cmd/web", false}:                {"go.mod": "", "cmd/web/main.go": "package main"},
		{"", false}:                                {"index.html": ""},
		{"python manage.py runserver $PORT", true}: {"manage.py": managePy},
	} {
		if plan := folder.plan(t); (dev{plan.Dev.Command, plan.Dev.Reloads}) != want {
			t.Errorf("got %+v, want %+v", plan.Dev, want)
		}
	}
}

// input returns what the plan's last install sees at a path: "source" for the app's own file, or "" for nothing.
func input(plan *buildplan.Plan, path string) string {
	inputs := plan.Installs[len(plan.Installs)-1].Inputs
	switch i := slices.IndexFunc(inputs, func(input buildplan.Input) bool { return input.Path == path }); {
	case i < 0:
		return ""
	case inputs[i].Content == nil:
		return "source"
	default:
		return string(inputs[i].Content)
	}
}

// FuzzDetect checks that no manifest, however odd, gets anything but a usable plan or a refusal.
func FuzzDetect(f *testing.F) {
	f.Add("package.json", manifest(`"start": "node out//standalone/server.js"`, "next"), "next.config.js", "distDir: 'out/'")
	f.Add("package.json", manifest(`"start": "npm run a", "a": "nodemon -r x a.ts && npm start"`, "vite"), "vite.config.js", "outDir: join('a'")
	f.Add("package.json", `{"workspaces": ["**"], "packageManager": "yarn@4"}`, "a/package.json", manifest(`"start": "serve -s"`))
	f.Add("pyproject.toml", "[tool.poetry.dependencies]\nflask = '^0.0'", "app.py", "app = Flask()")
	f.Add("go.mod", "", "Procfile", "web: go run .")
	f.Add("requirements.txt", "-r requirements.txt", "manage.py", managePy)
	f.Fuzz(func(t *testing.T, name, content, otherName, otherContent string) {
		if !fs.ValidPath(name) || !fs.ValidPath(otherName) {
			return
		}
		plan, err := buildplan.Detect(files{name: content, otherName: otherContent}.fs(), appconfig.Config{Name: "shop"})
		if _, refused := errors.AsType[*problem.Problem](err); refused {
			return
		}
		if err != nil || (plan.Start == "") == (len(plan.Static) == 0) {
			t.Fatalf("%+v, %v", plan, err)
		}
	})
}
