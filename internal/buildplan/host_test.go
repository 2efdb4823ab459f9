package buildplan_test

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/internal/buildplan"
)

func TestThePlanSaysWhatItCannotSupply(t *testing.T) {
	server := func(code string, dependencies ...string) files {
		return files{"package.json": manifest(startScript, dependencies...), "server.js": code}
	}
	const limiter = "\nrequire('express-rate-limit')"
	django := files{"requirements.txt": "django", "manage.py": `setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")`, "shop/settings.py": "ALLOWED_HOSTS = ['shop.example']"}
	for want, folder := range map[string]files{
		`Set "database": "postgres"`:            drizzleApp(),
		`Set "migrate": "drizzle-kit push"`:     drizzleApp().with(files{"app.config.json": `"database": "postgres"`}),
		"Replit Auth (main.py)":                 {"requirements.txt": "flask-dance", "main.py": `issuer = "https://replit.com/oidc"`},
		`ALLOWED_HOSTS = ["*"]`:                 django.with(files{"Procfile": "web: gunicorn shop.wsgi"}),
		"after NestFactory.create":              server("useClass: ThrottlerGuard", "@nestjs/throttler"),
		"KV_REST_API_URL":                       server(`require("@vercel/kv")`, "@vercel/kv"),
		"pgvector (server.js)":                  server(`db.query("CREATE EXTENSION IF NOT EXISTS vector")`, "pg"),
		"GHOSTY_FILES_DIR":                      server(`require("@vercel/blob")`, "@vercel/blob"),
		"supabase functions deploy":             {"index.html": "", "supabase/functions/send/index.ts": ""},
		`line 2). Add app.set("trust proxy", 1`: server(limiter, "express-rate-limit"),
		"allowedDomains":                        {"package.json": `{"dependencies": {"astro": "^6"}}`, "astro.config.mjs": "import n from '@astrojs/node'"},
	} {
		if got := said(folder.plan(t).Warnings); !strings.Contains(got, want) || strings.Contains(got, "sqlite") {
			t.Errorf("want %s, got %s", want, got)
		}
	}
	for _, folder := range []files{
		server("app.set('trust proxy', 1)"+limiter, "express-rate-limit"),
		server("app.use(session({cookie: {secure: true}}))", "express-session"),
		server(`new URL("https://replit.com/oidc")`, "openid-client"),
		django,
		server("", "@vercel/kv", "pg", "openid-client"),
		drizzleApp().with(files{"app.config.json": `"secrets": ["DATABASE_URL"]`}),
	} {
		if warnings := folder.plan(t).Warnings; len(warnings) > 0 {
			t.Errorf("%v: %s", folder, said(warnings))
		}
	}
}

func TestAPlanIsRefusedRatherThanMisleading(t *testing.T) {
	pages := files{"package.json": manifest(`"build": "vite build"`, "vite")}
	for _, c := range []struct {
		want   string
		folder files
	}{
		{"a PHP app", pages.with(files{"artisan": "", "composer.json": "{}"})},
		{"a Ruby app", pages.with(files{"Gemfile": "", "config.ru": ""})},
		{"a Ruby app", files{"Procfile": "web: bundle exec puma"}},
		{"a PHP app", files{"Procfile": "web: vendor/bin/heroku-php-apache2 web/"}},
		{"a Java app", files{"Procfile": "web: target/bin/start", "pom.xml": ""}},
		{"nx build PROJECT", files{"package.json": manifest(`"start": "nx serve", "build": "nx build"`, "nx")}},
		{"nx build PROJECT", files{"package.json": manifest(`"start": "npx nx run shop:serve:development"`, "nx", "@angular/cli")}},
		{"ghosty init shop --existing", files{"package.json": `{"dependencies": {"@acme/ui": "workspace:*"}}`, "server.js": listener}},
		{"builds it for vercel", files{"package.json": manifest("", "nitro"), "vite.config.ts": `nitro({preset: "vercel"})`}},
	} {
		if _, err := c.folder.detect(t); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v, want %s", c.folder, err, c.want)
		}
	}
	check(t, map[string]scenario{
		"Expo keeps a Gemfile for iOS": {files{"package.json": manifest("", "expo"), "Gemfile": ""}, outcome{"Node (Expo)", "expo export --platform web", "", "dist spa"}},
		"the config's own commands":    {files{"Gemfile": "", "app.config.json": `"install": "bundle", "start": "puma"`}, outcome{"Custom", "bundle", "puma", ""}},
	})
}

func TestAMemberIsToldToDeployFromItsWorkspace(t *testing.T) {
	workspace := files{
		"package.json":          `{"workspaces": ["apps/*", "lib"]}`,
		"apps/web/package.json": `{"dependencies": {"ours": "*"}}`, "apps/alone/package.json": "{}", "lib/package.json": `{"name": "ours"}`,
	}.fs()
	if warning, found := buildplan.AsMember(workspace, "/top", "apps/web", "shop"); !found || !strings.Contains(warning.Next, "in /top run") || !strings.Contains(warning.Next, "cd apps/web") {
		t.Error(warning)
	}
	if warning, found := buildplan.AsMember(workspace, "/top", "apps/alone", "shop"); found {
		t.Error(warning)
	}
}

func replitWorkspace() files {
	return files{
		".replit": "", "pnpm-workspace.yaml": "packages: ['artifacts/*']",
		"package.json": manifest(`"build": "tsc", "preinstall": "sh -c 'case \"$npm_config_user_agent\" in pnpm/*) ;; *) exit 1 ;; esac'"`),
		"artifacts/web/.replit-artifact/artifact.toml": "[[services]]\npaths = ['/']\nenv = {PORT = '1', BASE_PATH = '/'}\n" +
			"production = {build = ['pnpm', '-F', 'web', 'build'], publicDir = 'artifacts/web/dist'}",
		"artifacts/canvas/.replit-artifact/artifact.toml": "[[services]]\npaths = ['/__canvas']",
	}
}

const withPages = `export NODE_OPTIONS="$NODE_OPTIONS --require \"$PWD/.ghosty/pages/pages.cjs\"" && `

func TestAnExportGetsWhatItsBuildersPreviewGaveIt(t *testing.T) {
	site := files{"index.html": "", "package.json": manifest(`"build": "vite build"`, "vite")}
	bolt := site.with(files{".bolt/config.json": ""})
	checked := files{"package.json": manifest(`"build": "tsc -b && vite build"`, "vite")}
	miscased := files{"src/App.tsx": "import a from '@/Parts/navBar'\nimport './parts/NavBar'\nimport './Parts/gone'", "src/parts/NavBar.tsx": ""}
	api := files{"server/index.js": "app.use('/orders', orders)\n" + listener}
	check(t, map[string]scenario{
		"type errors":              {bolt.with(checked), outcome{"Node (Vite)", `tsc -b >/dev/null || echo "The type check did not pass. The build goes on."; vite build`, "", "dist spa"}},
		"another app is held back": {site.with(checked).with(miscased), outcome{"Node (Vite)", "tsc -b; vite build", "", "dist spa"}},
		"imports in another letter case": {bolt.with(miscased), outcome{
			"Node (Vite)", "[ -e ./src/Parts ] || ln -s ./parts ./src/Parts; [ -e ./src/parts/navBar.tsx ] || ln -s ./NavBar.tsx ./src/parts/navBar.tsx; vite build", "", "dist spa",
		}},
		"a server with no pages":   {bolt.with(api), outcome{"Node (Vite)", "vite build", withPages + "node server/index.js", ""}},
		"a server with its own":    {bolt.with(api).with(files{"server/pages.js": "app.use(express.static('dist'))"}), outcome{"Node (Vite)", "vite build", "node server/index.js", ""}},
		"functions that never ran": {bolt.with(files{"api/send.js": "res.status(200)"}), outcome{"Node (Vite)", "vite build", "", "dist spa"}},
	})
	routes := bolt.with(api).plan(t).Installs[1].Inputs[2]
	if want := `[{"prefix":"/socket.io"},{"prefix":"/orders"},{"prefix":"/api"},{"prefix":"","folder":"dist"}]`; string(routes.Content) != want {
		t.Errorf("%s is %s", routes.Path, routes.Content)
	}
	unbundled := files{".replit": "", "server/index.ts": "", "vite.config.ts": `outDir: "dist/public"`, "package.json": manifest(`"build": "vite build", "start": "node dist/index.js"`, "vite", "express")}
	if build := unbundled.plan(t).Build; len(build) != 2 || !strings.HasPrefix(build[1], "[ -f dist/index.js ] || esbuild server/index.ts") {
		t.Error(build)
	}
	leftOver := site.with(files{"pnpm-lock.yaml": "lockfileVersion: '9.0'\n\nsettings:\n  excludeLinksFromLockfile: false", "package-lock.json": "{}"})
	if install := leftOver.plan(t).Dev.Install; install != "npm install" {
		t.Error(install)
	}
	supabase := files{"package.json": manifest(startScript, "@supabase/supabase-js")}
	for version, want := range map[string]bool{"": true, "20": true, "18": false} {
		if env := supabase.with(files{".nvmrc": version}).plan(t).Env; slices.Contains(env, "NODE_OPTIONS=--experimental-websocket") != want {
			t.Errorf("Node %q: %v", version, env)
		}
	}
}

func TestPrismaNeverMigratesTheOldHostsDatabase(t *testing.T) {
	plan := files{
		"package.json": manifest(startScript, "prisma"), "prisma/migrations/1/migration.sql": "", "app.config.json": `"database": "postgres"`,
		"prisma/schema.prisma": "datasource db {\n  provider  = \"postgresql\"\n  url       = env(\"DATABASE_URL\")\n  directUrl = env(\"DIRECT_URL\")\n}",
	}.plan(t)
	if want := `export DIRECT_URL="$DATABASE_URL" && prisma migrate deploy`; plan.Migrate != want {
		t.Errorf("got %s", plan.Migrate)
	}
}

func TestExportsAreBuiltAsTheirBuildersDo(t *testing.T) {
	const copies = `; node -e "fs.cpSync(process.argv[1], process.argv[2], {recursive: true})" `
	api := files{"artifacts/api/.replit-artifact/artifact.toml": "[[services]]\npaths = ['/api']\nproduction.run = {args = ['node', 'api.mjs'], env = {PORT = '2'}}"}
	check(t, map[string]scenario{
		"a Vite app with a stray Next.js": {files{"package.json": manifest(`"build": "vite build"`, "next", "vite")}, outcome{"Node (Vite)", "vite build", "", "dist spa"}},
		"Replit's site":                   {replitWorkspace(), outcome{"Node (Replit workspace)", "BASE_PATH=/ PORT=1 pnpm -F web build", "", "artifacts/web/dist spa"}},
		"Replit's site and API":           {replitWorkspace().with(api), outcome{"Node (Replit workspace)", "BASE_PATH=/ PORT=1 pnpm -F web build", withPages + "node api.mjs", ""}},
		"a standalone Next.js": {
			files{"package.json": manifest(`"start": "node .next/standalone/server.js"`, "next"), "public/a.png": ""},
			outcome{"Node (Next.js)", "next build" + copies + ".next/static .next/standalone/.next/static" + copies + "public .next/standalone/public", "node .next/standalone/server.js", ""},
		},
	})
	lovable := files{"package.json": manifest("", "@tanstack/react-start"), "vite.config.ts": `import "@lovable.dev/vite-tanstack-config"`}.plan(t)
	if !slices.Contains(lovable.BuildEnv, "NITRO_PRESET=node-server") || !strings.Contains(installed(lovable)["package.json"], "srvx") ||
		!strings.Contains(lovable.Start, "node .output/server/index.mjs") || !strings.Contains(lovable.Start, "dist/server/index.js") {
		t.Errorf("Lovable's TanStack app is built with %q and starts with %s", lovable.BuildEnv, lovable.Start)
	}
	plan := files{"package.json": manifest(`"build": "prisma migrate deploy && next build"`, "next"), "app.config.json": `"database": "postgres"`}.plan(t)
	if plan.Migrate != "prisma migrate deploy" || !slices.Equal(plan.Build, []string{"next build"}) {
		t.Errorf("it builds with %q and migrates with %q", plan.Build, plan.Migrate)
	}
	for build, want := range map[string]string{
		"prisma db push && drizzle-kit migrate": "( prisma db push ) && ( drizzle-kit migrate )",
		"drizzle-kit migrate":                   "( prisma migrate deploy ) && ( drizzle-kit migrate )",
	} {
		app := files{"package.json": manifest(`"build": "`+build+` && next build"`, "next", "prisma"), "app.config.json": `"database": "postgres"`}
		if got := app.with(files{"prisma/migrations/1/migration.sql": ""}).plan(t).Migrate; got != want {
			t.Errorf("an app that builds with %q migrates with %q", build, got)
		}
		declared := app.with(files{"app.config.json": `"database": "postgres", "migrate": "npx drizzle-kit migrate"`}).plan(t)
		if warned := said(declared.Warnings); strings.Contains(warned, "does not run") != strings.Contains(build, "prisma") {
			t.Errorf("with a migration command of its own, an app that builds with %q is told %q", build, warned)
		}
	}
}

func TestASiteWhoseServerWasRemovedIsServedWithAWarning(t *testing.T) {
	site := files{"package.json": manifest(startScript, "vite"), "index.html": ""}
	if plan := site.plan(t); plan.Start != "" || plan.Static[0] != "dist" || !strings.Contains(said(plan.Warnings), "(node server.js) runs a file") {
		t.Errorf("it starts %q, with %s", plan.Start, said(plan.Warnings))
	}
	for _, more := range []files{
		{"server.js": ""},
		{"app.config.json": `"start": "node server.js"`},
		{"package.json": manifest(startScript+`, "build": "vite build && tsc server.ts"`, "vite")},
	} {
		if plan := site.with(more).plan(t); plan.Start != "node server.js" {
			t.Errorf("%v starts %q", more, plan.Start)
		}
	}
}

func TestADrizzleKitThatCannotMigrateIsReplaced(t *testing.T) {
	for version, want := range map[string]string{"^0.18.1": "^0.31", "^0.30.4": "^0.30.4"} {
		app := files{"package.json": `{"dependencies": {"drizzle-kit": "` + version + `"}}`, "server.js": listener, "app.config.json": `"migrate": "drizzle-kit push"`}
		if got := installed(app.plan(t))["package.json"]; strings.Count(got, "drizzle-kit") != 1 || !strings.Contains(got, want) {
			t.Errorf("%s installs from %s", version, got)
		}
	}
}

func TestFrameworksLearnTheAddressOfEachEnvironment(t *testing.T) {
	plan := files{"package.json": manifest("", "next", "next-auth"), ".replit": ""}.plan(t)
	env := buildplan.WithAddress(plan.Env, []string{"GHOSTY_URL=https://try--shop.example:8443", "OWN=${GHOSTY_URL}"})
	for _, want := range []string{"AUTH_TRUST_HOST=true", "NEXTAUTH_URL=https://try--shop.example:8443", "REPLIT_DOMAINS=try--shop.example:8443", "OWN=${GHOSTY_URL}"} {
		if !slices.Contains(env, want) {
			t.Errorf("no %s in %q", want, env)
		}
	}
}

func TestServersThatIgnoreTheForwardedSchemeAreGivenIt(t *testing.T) {
	for dependency, want := range map[string]int{"@react-router/dev": 1, "nitro": 1, "koa": 1, "next": 0, "express": 0} {
		if plan := (files{"package.json": manifest(startScript, dependency)}).plan(t); len(plan.Preloads) != want {
			t.Errorf("%s has %d modules loaded first", dependency, len(plan.Preloads))
		}
	}
}

func TestABundledSessionStoreFindsItsTablesDefinition(t *testing.T) {
	plan := files{"package.json": manifest(`"build": "tsx script/build.ts", "start": "node dist/index.cjs"`, "connect-pg-simple"), "script/build.ts": `["connect-pg-simple"]`}.plan(t)
	if !slices.Equal(plan.Build, []string{"tsx script/build.ts", "cp node_modules/connect-pg-simple/table.sql dist/"}) {
		t.Errorf("it builds with %q", plan.Build)
	}
}

// installed returns what the plan's installs see in place of, or besides, the app's files.
func installed(plan *buildplan.Plan) (text map[string]string) {
	text = map[string]string{}
	for _, install := range plan.Installs {
		for _, input := range install.Inputs {
			text[input.Path] = string(input.Content)
		}
	}
	return text
}

func TestALockfileFromAnotherMachineInstallsHere(t *testing.T) {
	ours := "@rollup/rollup-" + strings.NewReplacer("amd64", "x64", "windows", "win32").Replace(runtime.GOOS+"-"+runtime.GOARCH)
	lock := `{"lockfileVersion": 3, "packages": {
		"node_modules/rollup": {"version": "4.1.0", "resolved": "http://package-firewall.replit.local/npm/rollup/-/rollup-4.1.0.tgz", "optionalDependencies": {"` + ours + `": "4.1.0", "` + ours + `-musl": "4.1.0"}},
		"node_modules/old/node_modules/rollup": {"version": "4.0.0", "optionalDependencies": {"` + ours + `": "4.0.0"}}}}`
	app := files{"package.json": manifest(startScript, "rollup"), "package-lock.json": lock}
	repaired := installed(app.plan(t))["package-lock.json"]
	var got struct {
		Packages map[string]struct{ Version, Resolved string }
	}
	json.Unmarshal([]byte(repaired), &got)
	if len(got.Packages) != 4 || got.Packages["node_modules/"+ours].Version != "4.1.0" || got.Packages["node_modules/old/node_modules/"+ours].Version != "4.0.0" ||
		got.Packages["node_modules/rollup"].Resolved != "https://registry.npmjs.org/rollup/-/rollup-4.1.0.tgz" {
		t.Errorf("it installs from %s", repaired)
	}
	if again := installed(app.with(files{"package-lock.json": repaired}).plan(t))["package-lock.json"]; again != "" {
		t.Errorf("a whole lockfile became %s", again)
	}
}

func TestAPythonPackageFromElsewhereIsNeverAskedOfPyPI(t *testing.T) {
	const project, flask = "[project]\ndependencies = ['flask', 'ours[pdf]>=1']\n", "[[package]]\nname = 'flask'\nversion = '3.0.0'\nsource = {registry = 'https://pypi.org/simple'}\n"
	locked := func(rest string) files {
		return files{"pyproject.toml": project, "uv.lock": flask + "[[package]]\nname = 'ours'\n" + rest}
	}
	const private = "version = '1.0'\nsource = {registry = 'https://index.example/simple'}\n"
	for name, c := range map[string]struct {
		folder files
		want   string // Empty for a refusal.
	}{
		"git":            {files{"pyproject.toml": project + "[tool.uv.sources]\nOurs = {git = 'https://git.example/o', tag = 'v1'}"}, "ours[pdf] @ git+https://git.example/o@v1\n"},
		"a folder":       {files{"pyproject.toml": project + "[tool.uv.sources]\nours = {path = 'lib/o'}"}, "./lib/o[pdf]\n"},
		"git, locked":    {locked("version = '1.0'\nsource = {git = 'https://git.example/o?subdirectory=a%2Fb&tag=v1#abc'}"), "ours[pdf] @ git+https://git.example/o@abc#subdirectory=a/b\n"},
		"index, locked":  {locked(private + "wheels = [{url = 'https://index.example/o-py3-none-any.whl'}]"), "ours[pdf] @ https://index.example/o-py3-none-any.whl\n"},
		"a local build":  {locked(strings.Replace(private, "1.0", "1.0+cpu", 1)), "--find-links https://index.example/simple/ours/\n"},
		"one index":      {files{"pyproject.toml": project + "[[tool.uv.index]]\nurl = 'https://index.example/simple'"}, "--index-url https://index.example/simple\n"},
		"needed by ours": {locked("version = '1.0'\n[[package]]\nname = 'inner'\nsource = {git = 'https://git.example/i#abc'}"), "inner @ git+https://git.example/i@abc\n"},
		"only compiled":  {locked(private + "wheels = [{url = 'https://index.example/o-cp311-linux.whl'}]"), ""},
		"index, no lock": {files{"pyproject.toml": project + "[tool.uv.sources]\nours = {index = 'a'}\n[[tool.uv.index]]\nurl = 'https://index.example'\nexplicit = true"}, ""},
		"Poetry's":       {files{"pyproject.toml": "[tool.poetry.dependencies]\nours = {version = '1', source = 'a'}"}, ""},
	} {
		plan, err := c.folder.with(files{"main.py": ""}).detect(t)
		if c.want == "" {
			if err == nil || !strings.Contains(err.Error(), "takes ours from somewhere other than PyPI") {
				t.Errorf("%s: %v", name, err)
			}
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := installed(plan)[".ghosty/requirements.txt"]; !strings.Contains(got, c.want) {
			t.Errorf("%s: it installs %q", name, got)
		}
	}
}
