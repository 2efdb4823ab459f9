package buildplan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/internal/buildplan"
)

func TestNodeServers(t *testing.T) {
	express := func(scripts string) files { return files{"package.json": manifest(scripts, "express")} }
	starts := func(build, start string) outcome { return outcome{"Node (Express)", build, start, ""} }
	check(t, map[string]scenario{
		"a lone server.js beside its page": {files{"server.js": listener, "index.html": ""}, outcome{"Node", "", "node server.js", ""}},
		"no start script":                  {files{"package.json": manifest("", "fastify"), "src/app.js": listener}, outcome{"Node (Fastify)", "", "node src/app.js", ""}},
		"TypeScript with no build":         {files{"package.json": manifest("", "hono"), "src/index.ts": listener}, outcome{"Node (Hono)", "", "tsx src/index.ts", ""}},
		"TypeScript with no build script": {
			files{"package.json": manifest(`"start": "node dist/a.js"`, "typescript"), "tsconfig.json": "{}"},
			outcome{"Node", "tsc", "node dist/a.js", ""},
		},
		"saved by Windows":         {files{"package.json": "\ufeff" + manifest(`"start": "node a.js"`, "express") + "\r\n"}, starts("", "node a.js")},
		"npm is skipped":           {express(`"start": "npm run serve -- -q", "serve": "node a.js", "prestart": "node check.js"`), starts("", "node check.js && node a.js -q")},
		"npm's variables need npm": {express(`"start": "node a.js $npm_package_config_x"`), starts("", "npm run start")},
		"scripts that never end":   {express(`"start": "npm start"`), starts("", "npm run start")},
		"building moves out":       {express(`"start": "npm install && npm run build && node out/a.js", "build": "make"`), starts("make", "node out/a.js")},
		"a whole build script moves out": {
			express(`"prestart": "node migrate.js && npm run build:ts", "build:ts": "node clean.js && tsc", "start": "node out/a.js"`),
			starts("node clean.js; tsc", "node migrate.js && node out/a.js"),
		},
		"nodemon with arguments":    {express(`"start": "nodemon a.js --port 80 --ext 'js json' -L -- -e 'x y'"`), starts("", "node a.js --port 80 -e 'x y'")},
		"nodemon with a command":    {express(`"start": "nodemon --exec 'node a.js' --watch src"`), starts("", "node a.js")},
		"nodemon":                   {express(`"start": "A=1 nodemon --watch src -r dotenv/config src/a.js"`), starts("", "A=1 node -r dotenv/config src/a.js")},
		"a .env that never ships":   {express(`"start": "node --env-file=.env --env-file .env.local a.js"`), starts("", "node a.js")},
		"node --watch":              {express(`"start": "node --watch a.js"`), starts("", "node a.js")},
		"tsx watch":                 {express(`"start": "tsx watch a.ts"`), starts("", "tsx a.ts")},
		"the app's install scripts": {express(`"start": "node a.js", "postinstall": "node generate.js", "prepare": "husky"`), starts("node generate.js", "node a.js")},
		"another package's script":  {express(`"start": "node a.js", "build": "cd ui && npm run build"`), starts("cd ui && npm run build", "node a.js")},
		"a server with Vite pages": {
			files{"package.json": manifest(`"build": "vite build", "start": "vite"`, "vite", "express"), "index.html": "", "server/index.js": listener},
			outcome{"Node (Vite)", "vite build", "node server/index.js", ""},
		},
		"tools in another language": {files{"package.json": manifest(`"start": "node a.js"`), "requirements.txt": "", "main.py": ""}, outcome{"Node", "", "node a.js", ""}},
	})
}

func TestNodeFrameworks(t *testing.T) {
	next := manifest(`"build": "next build", "start": "next start"`, "next")
	router := manifest(`"build": "react-router build", "start": "react-router-serve ./build/server/index.js"`, "@react-router/dev", "vite")
	angular := manifest(`"build": "ng build", "start": "ng serve"`, "@angular/cli")
	kit := manifest(`"build": "vite build"`, "@sveltejs/kit", "vite")
	check(t, map[string]scenario{
		"Next.js":                     {files{"package.json": next, "next.config.ts": "// output: 'export',"}, outcome{"Node (Next.js)", "next build", "next start", ""}},
		"Next.js export":              {files{"package.json": next, "next.config.js": "module.exports = { output: 'export' }"}, outcome{"Node (Next.js export)", "next build", "", "out"}},
		"Next.js started for dev":     {files{"package.json": manifest(`"start": "next dev"`, "next")}, outcome{"Node (Next.js)", "next build", "next start", ""}},
		"Next.js dev in the config":   {files{"package.json": manifest(`"dev": "next"`, "next"), "app.config.json": `"start": "npm run dev"`}, outcome{"Node (Next.js)", "next build", "next start", ""}},
		"Nuxt":                        {files{"package.json": `{"dependencies": {"nuxt": "^4"}}`}, outcome{"Node (Nuxt)", "nuxt build", "node .output/server/index.mjs", ""}},
		"Nuxt generated":              {files{"package.json": manifest(`"build": "nuxt generate"`, "nuxt")}, outcome{"Node (Nuxt)", "nuxt generate", "", ".output/public"}},
		"SvelteKit":                   {files{"package.json": kit, "svelte.config.js": "import a from '@sveltejs/adapter-auto'"}, outcome{"Node (SvelteKit)", "vite build", "node build/index.js", ""}},
		"SvelteKit static":            {files{"package.json": kit, "svelte.config.js": "import a from '@sveltejs/adapter-static'"}, outcome{"Node (SvelteKit)", "vite build", "", "build"}},
		"React Router":                {files{"package.json": router}, outcome{"Node (React Router)", "react-router build", "react-router-serve ./build/server/index.js", ""}},
		"React Router with no server": {files{"package.json": router, "react-router.config.ts": "export default {\n  ssr: false,\n}"}, outcome{"Node (React Router)", "react-router build", "", "build/client spa"}},
		"Remix":                       {files{"package.json": manifest("", "@remix-run/dev"), "vite.config.ts": "remix()"}, outcome{"Node (Remix)", "remix vite:build", "remix-serve build/server/index.js", ""}},
		"Astro":                       {files{"package.json": manifest(`"start": "astro dev"`, "astro")}, outcome{"Node (Astro)", "astro build", "", "dist"}},
		"Astro server":                {files{"package.json": manifest("", "astro"), "astro.config.mjs": "import n from '@astrojs/node'"}, outcome{"Node (Astro)", "astro build", "node dist/server/entry.mjs", ""}},
		"NestJS":                      {files{"package.json": manifest(`"start": "nest start"`, "@nestjs/core", "@nestjs/cli")}, outcome{"Node (NestJS)", "nest build", "node dist/main.js", ""}},
		"Create React App":            {files{"package.json": manifest(`"start": "react-scripts start"`, "react-scripts"), "public/index.html": ""}, outcome{"Node (Create React App)", "react-scripts build", "", "build spa"}},
		"Angular":                     {files{"package.json": angular, "angular.json": `{"projects": {"ui": {},}}`}, outcome{"Node (Angular)", "ng build", "", "dist/ui/browser spa"}},
		"Angular server": {
			files{"package.json": angular, "angular.json": `{"projects": {"ui": {"architect": {"build": {"options": {"outputPath": {"base": "o"}, "ssr": {}}}}}}}`},
			outcome{"Node (Angular)", "ng build", "node o/server/server.mjs", ""},
		},
		"Vite": {files{"package.json": manifest(`"build": "tsc -b && vite build", "start": "vite preview"`, "vite"), "index.html": ""}, outcome{"Node (Vite)", "tsc -b; vite build", "", "dist spa"}},
		"Vite set up for a subfolder": {
			files{"package.json": manifest("", "vite"), "index.html": "", "vite.config.js": "export default {base: '/repo/', build: {outDir: resolve(__dirname, 'www')}}"},
			outcome{"Node (Vite)", "vite build --base=/", "", "www spa"},
		},
		"Eleventy started for dev": {files{"package.json": manifest(`"start": "eleventy --quiet --serve"`, "@11ty/eleventy")}, outcome{"Node (Eleventy)", "eleventy", "", "_site"}},
		"the framework that is built on the others decides": {
			files{"package.json": manifest("", "express", "vite", "nitropack", "nuxt"), "index.html": ""},
			outcome{"Node (Nuxt)", "nuxt build", "nuxt start", ""},
		},
		"an unknown bundler": {files{"package.json": manifest(`"build": "webpack", "start": "webpack serve"`), "src/index.html": ""}, outcome{"Node", "webpack", "", "dist spa"}},
	})
}

func TestWorkspaces(t *testing.T) {
	workspace := func(scripts string) files {
		return files{
			"package.json":              `{"workspaces": ["apps/*", "packages/**", "!apps/old"], "scripts": {` + scripts + `}}`,
			"apps/api/package.json":     `{"name": "api", "scripts": {"build": "tsc", "start": "node out/a.js"}, "dependencies": {"lib": "*"}}`,
			"apps/old/package.json":     `{"scripts": {"start": "node old.js"}}`,
			"packages/x/y/package.json": `{"name": "lib", "scripts": {"build": "make"}}`,
		}
	}
	want := outcome{"Node", `cd packages/x/y && export PATH="$PWD/node_modules/.bin:$PATH" && make; cd apps/api && tsc`, "cd apps/api && node out/a.js", ""}
	check(t, map[string]scenario{
		"the only app is found":  {workspace(""), want},
		"npm hands over":         {workspace(`"start": "npm start -w api"`), want},
		"pnpm hands over":        {workspace(`"start": "pnpm --filter=api run start"`), want},
		"cd hands over":          {workspace(`"start": "cd apps/api && yarn start"`), want},
		"the root's own scripts": {workspace(`"build": "turbo build", "start": "node main.js"`), outcome{"Node", "turbo build", "node main.js", ""}},
	})
}

func TestThePackageManagerIsInstalledAtTheVersionTheAppUses(t *testing.T) {
	app := manifest(`"start": "node a.js"`, "express")
	for want, folder := range map[string]files{
		`"pnpm":"8"`:                  {"package.json": app, "pnpm-lock.yaml": "lockfileVersion: '6.0'\n"},
		`"pnpm":"10"`:                 {"package.json": app, "pnpm-lock.yaml": "lockfileVersion: '9.0'\n"},
		`"pnpm":"9.1.0"`:              {"package.json": `{"packageManager": "pnpm@9.1.0+sha512.abc"}`, "server.js": ""},
		`"yarn":"1"`:                  {"package.json": app, "yarn.lock": "# yarn lockfile v1"},
		`"@yarnpkg/cli-dist":"3"`:     {"package.json": app, "yarn.lock": "__metadata:\n  version: 6\n"},
		`"@yarnpkg/cli-dist":"4.9.2"`: {"package.json": `{"packageManager": "yarn@4.9.2"}`, "server.js": ""},
	} {
		if got := string(folder.plan(t).Installs[0].Inputs[0].Content); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheInstallSeesOnlyWhatDecidesItsResult(t *testing.T) {
	plan := files{
		"package.json":      `{"version": "1.0.0", "scripts": {"postinstall": "x"}, "dependencies": {"lib": "file:./vendor/lib"}}`,
		"package-lock.json": "{}", ".npmrc": "", "patches/a.patch": "", "vendor/lib/index.js": "", "server.ts": "",
	}.plan(t)
	for path, want := range map[string]string{
		"package.json":      `{"dependencies":{"lib":"file:./vendor/lib"},"devDependencies":{"tsx":"^4"}}`,
		"package-lock.json": "source", ".npmrc": "source", "patches/a.patch": "source", "vendor/lib/index.js": "source", "server.ts": "",
	} {
		if got := input(plan, path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestAWorkspaceThatIsAlsoALocalDependencyIsInstalledWithoutItsScripts(t *testing.T) {
	plan := files{
		"package.json":     `{"workspaces": ["lib"], "scripts": {"start": "node a.js"}, "dependencies": {"lib": "file:lib"}}`,
		"lib/package.json": `{"scripts": {"prepare": "make"}}`,
	}.plan(t)
	if got := input(plan, "lib/package.json"); got != "{}" || len(plan.Installs[0].Inputs) != 2 {
		t.Errorf("got %q in %+v", got, plan.Installs)
	}
}

func TestACustomInstallIsKeptBetweenBuildsOnlyIfItIsAPlainOne(t *testing.T) {
	folder := files{"package.json": manifest(`"start": "node a.js"`, "express"), "app.config.json": `"install": "npm ci --legacy-peer-deps"`}
	if plan := folder.plan(t); plan.Installs[0].Command != "npm ci --legacy-peer-deps" || len(plan.Build) > 0 {
		t.Errorf("%+v", plan)
	}
	folder["app.config.json"] = `"install": "npm ci && ./setup.sh"`
	if plan := folder.plan(t); len(plan.Installs) > 0 || !slices.Equal(plan.Build, []string{"npm ci && ./setup.sh"}) {
		t.Errorf("%+v", plan)
	}
}

func TestPackagesInSubfoldersAreInstalledIfTheScriptsUseThem(t *testing.T) {
	plan := files{
		"package.json":        manifest(`"build": "npm run build --prefix client", "start": "node ./server/index.js"`),
		"client/package.json": manifest("", "vite"),
		"server/package.json": manifest("", "express"),
		"unused/package.json": manifest("", "jest"),
	}.plan(t)
	var got []string
	for _, install := range plan.Installs {
		got = append(got, install.Command)
	}
	if want := []string{"cd client && npm install --include=dev", "cd server && npm install --include=dev"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnAppsOwnRegistryHoldsForTheInstallsThatReadIt(t *testing.T) {
	plan := files{
		"package.json": manifest(`"build": "npm run build --prefix client", "start": "node a.js"`, "express"), "yarn.lock": "",
		".npmrc":              "\ufeff registry = https://npm.example.com\r\n",
		"client/package.json": manifest("", "vite"),
	}.plan(t)
	var got []bool
	for _, install := range plan.Installs {
		got = append(got, install.OwnRegistry)
	}
	if yarnAppAndClient := []bool{false, true, false}; !slices.Equal(got, yarnAppAndClient) || !plan.OwnRegistry {
		t.Errorf("got %+v", plan)
	}
}

func TestTheNodeVersionFollowsTheAppsFiles(t *testing.T) {
	for want, folder := range map[string]files{
		"":                 {".nvmrc": "lts/*"},
		"22.1.0":           {".nvmrc": "\ufeffv22.1.0\r\n", "package.json": `{"engines": {"node": ">=18"}}`},
		"22":               {".nvmrc": "# ours\nlts/Jod # for now"},
		"^22.18 || >=23.6": {"package.json": manifest(`"start": "node a.ts"`)},
		"24":               {".node-version": "24\n"},
		">=18 <21":         {"package.json": `{"engines": {"node": ">=18 <21"}}`},
	} {
		folder["server.js"] = listener
		if node, _ := folder.plan(t).Needs(buildplan.Node); node.Version != want {
			t.Errorf("got %+v, want %s", node, want)
		}
	}
}
