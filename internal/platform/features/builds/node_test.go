package builds_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/toolchains/nodemirror"
)

// greeter is a dependency with a program, whose install script writes its main file.
func greeter(word, fields string) string {
	return tarball(files{
		"package.json": `{"name": "greeter", "version": "1.0.0", "bin": {"greet": "greet.js"}, "scripts": {"postinstall": "node setup.js"}` + fields + `}`,
		"setup.js":     `require("fs").writeFileSync("index.js", "module.exports = '` + word + `'")`,
		"greet.js":     "#!/usr/bin/env node\nconsole.log(require('.'))",
	})
}

func nodeApp(scripts string) files {
	return files{
		"package.json": `{"scripts": {` + scripts + `}, "devDependencies": {"greeter": "file:greeter.tgz"}}`,
		"greeter.tgz":  greeter("hello", ""),
		"server.js":    `console.log(require("greeter"), 1)`,
	}
}

func TestOnlyAChangedDependencyInstallsAgain(t *testing.T) {
	t.Parallel()
	a := newApp(t, nodeApp(`"start": "node server.js"`))
	first := a.build()
	a.wantOutput(first, "hello 1")

	a.edit(files{"server.js": `console.log(require("greeter"), process.env.NODE_ENV)`})
	a.wantOutput(a.build(), "hello production")
	a.wantStarts(0)

	a.edit(files{"package.json": nodeApp(`"start": "greet"`)["package.json"]})
	a.request.Env = []string{"GHOSTY_ENV=preview"}
	a.wantOutput(a.build(), "hello")
	a.wantStarts(0)

	a.edit(files{"greeter.tgz": greeter("hola", "")})
	a.wantOutput(a.build(), "hola")
	a.wantStarts(1)
	a.wantOutput(first, "hello 1")
}

func TestAnInstallRunsAgainWhenAVariableThatItSeesChanges(t *testing.T) {
	t.Parallel()
	source := nodeApp("")
	source["greeter.tgz"] = tarball(files{
		"package.json": `{"name": "greeter", "version": "1.0.0", "scripts": {"install": "echo \"module.exports = '$WORD-$KEY$GHOSTY_ENV'\" > index.js"}}`,
	})
	a := newApp(t, source)
	a.request.Config.Env, a.request.Secrets, a.request.Env = map[string]string{"WORD": "hello"}, []string{"KEY=old"}, []string{"GHOSTY_ENV=preview"}
	a.wantOutput(a.build(), "hello-old 1")
	a.request.Config.Env["WORD"] = "hola"
	a.wantOutput(a.build(), "hola-old 1")
	a.request.Secrets = nil
	a.wantOutput(a.build(), "hola- 1")
}

func TestAFreshInstallReplacesTheOldOneForLaterBuilds(t *testing.T) {
	t.Parallel()
	a := newApp(t, nodeApp(""))
	old := a.build()
	a.request.Fresh = true
	fresh := a.build()
	a.wantStarts(1)
	a.request.Fresh = false
	if later := a.build(); slices.Equal(fresh.Layers, old.Layers) || !slices.Equal(later.Layers, fresh.Layers) {
		t.Errorf("old %v, fresh %v, later %v", old.Layers, fresh.Layers, later.Layers)
	}
	a.wantOutput(old, "hello 1")
}

func TestBuildsAtTheSameTimeInstallOnce(t *testing.T) {
	t.Parallel()
	a := newApp(t, nodeApp(""))
	var running sync.WaitGroup
	for i := range 3 {
		request := a.request
		request.ID, request.Log = fmt.Sprint("b", i), nil
		running.Go(func() {
			if _, err := a.builder.Build(t.Context(), request); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	a.wantStarts(1)
}

func TestTheAppsOwnInstallScriptRunsWithTheSourceInEveryBuild(t *testing.T) {
	t.Parallel()
	a := newApp(t, nodeApp(`"postinstall": "cp schema.txt node_modules/greeter/generated.txt", "start": "cat node_modules/greeter/generated.txt"`))
	for _, schema := range []string{"one", "two"} {
		a.edit(files{"schema.txt": schema})
		a.wantOutput(a.build(), schema)
	}
	a.wantStarts(1)
}

func TestWorkspacesWithEveryPackageManager(t *testing.T) {
	t.Parallel()
	for manager, link := range map[string]string{"npm@10.9.2": "*", "pnpm@10.34.11": "workspace:*", "yarn@1.22.22": "*", "yarn@4.9.2": "workspace:*"} {
		t.Run(manager, func(t *testing.T) {
			a := newApp(t, files{
				"package.json":        `{"private": true, "packageManager": "` + manager + `", "workspaces": ["lib", "web"]}`,
				"pnpm-workspace.yaml": "packages: [lib, web]",
				"greeter.tgz":         greeter("hello", ""),
				"lib/package.json":    `{"name": "lib", "version": "1.0.0", "main": "word.json", "scripts": {"build": "echo \"[\\\"$(greet)\\\"]\" > word.json"}, "devDependencies": {"greeter": "file:../greeter.tgz"}}`,
				"web/package.json":    `{"name": "web", "version": "1.0.0", "scripts": {"start": "node a.js"}, "dependencies": {"lib": "` + link + `", "is-number": "7.0.0"}}`,
				"web/a.js":            `console.log(require("lib")[0], require("is-number")(1))`,
			})
			a.wantOutput(a.build(), "hello true")
			a.edit(files{"web/a.js": `console.log(require("lib")[0], "again")`})
			a.wantOutput(a.build(), "hello again")
			a.wantStarts(1)
		})
	}
}

func TestAnAppRunsOnTheNodeItAsksFor(t *testing.T) {
	t.Parallel()
	a := newApp(t, files{"server.js": "console.log(process.env.RELEASED_AS)", ".nvmrc": "v90\r\n"}, nodemirror.Release{Version: "90.1.0"})
	a.wantOutput(a.build(), "90.1.0")
	a.wantStarts(0)

	a.edit(files{".nvmrc": "95"})
	if failure := a.wantFailure(store.StageToolchain, "No release of Node matches 95"); failure.File != ".nvmrc" {
		t.Errorf("the failure blames %q", failure.File)
	}
}

func TestAnAppThatStopsAskingForANodeLeavesIt(t *testing.T) {
	t.Parallel()
	source := nodeApp("")
	source["server.js"], source[".nvmrc"] = "console.log(process.env.RELEASED_AS)", "90"
	a := newApp(t, source, nodemirror.Release{Version: "90.1.0"})
	a.wantOutput(a.build(), "90.1.0")
	a.edit(files{".nvmrc": ""})
	a.wantOutput(a.build(), "undefined")
}

func TestADependencyThatNeedsALaterNodeGetsOne(t *testing.T) {
	t.Parallel()
	source := nodeApp("")
	source["greeter.tgz"] = greeter("hello", `, "engines": {"node": ">=90"}`)
	source[".npmrc"] = "engine-strict=true"
	source["server.js"] = "console.log(process.env.RELEASED_AS)"
	a := newApp(t, source, nodemirror.Release{Version: "90.1.0"})
	a.wantOutput(a.build(), "90.1.0")
	a.wantOutput(a.build(), "90.1.0")
	a.wantStarts(0)

	t.Run("unless the app rules it out", func(t *testing.T) {
		a.t = t
		a.edit(files{".nvmrc": "<90"})
		a.wantOutput(a.build(), "undefined")
		if !strings.Contains(a.log.String(), "greeter needs Node >=90") {
			t.Errorf("the log does not say so:\n%s", &a.log)
		}
	})
}

func TestAFailedInstallIsTheAppsFaultAndLeavesNothingToReuse(t *testing.T) {
	t.Parallel()
	source := nodeApp("")
	source["greeter.tgz"] = tarball(files{"package.json": `{"name": "greeter", "version": "1.0.0", "scripts": {"install": "echo no compiler; exit 7"}}`})
	a := newApp(t, source)
	for range 2 {
		a.wantFailure(store.StageInstall, "exit status 7")
	}
	if !strings.Contains(a.log.String(), "no compiler") {
		t.Errorf("the log lacks the script's output:\n%s", &a.log)
	}
}

func TestAFrameworksCacheOutlivesTheBuildAndStaysOutOfTheRelease(t *testing.T) {
	t.Parallel()
	a := newApp(t, files{
		"package.json": `{"dependencies": {"next": "file:next.tgz"}}`,
		"next.tgz": tarball(files{
			"package.json": `{"name": "next", "version": "1.0.0", "bin": {"next": "next.sh"}}`,
			"next.sh": `#!/bin/sh -e
				if [ $1 = build ]; then echo built >> .next/cache/runs; cp .next/cache/runs .next/page; exit; fi
				test ! -e .next/cache/runs
				touch .next/regenerated
				grep -c built .next/page`,
		}),
	})
	a.wantOutput(a.build(), "1")
	a.wantOutput(a.build(), "2")
	a.request.Fresh = true
	a.wantOutput(a.build(), "1")
}

func BenchmarkBuildWithNothingToDo(b *testing.B) {
	source := nodeApp(`"start": "node server.js"`)
	for i := range 5000 {
		source[fmt.Sprintf("src/%d/%d.js", i%50, i)] = "//"
	}
	a := newApp(b, source)
	a.build()
	a.edit(files{"server.js": "// edited"})
	for b.Loop() {
		a.build()
	}
	a.wantStarts(0)
}

func TestAVariableThatNoDependencyCanReadInstallsNothing(t *testing.T) {
	t.Parallel()
	a := newApp(t, files{
		"package.json": `{"dependencies": {"greeter": "file:greeter"}}`, "server.js": "", ".npmrc": "offline=true",
		"greeter/package.json": `{"name": "greeter", "version": "1.0.0"}`, "greeter/index.js": "process.env.WORD",
	})
	a.build()
	a.request.Config.Env = map[string]string{}
	for _, c := range []struct {
		name     string
		installs int32
	}{{"THEME", 0}, {"VITE_DOWNLOAD_URL", 0}, {"WORD", 1}, {"GREETER_HOST", 1}, {"npm_config_omit", 1}} {
		a.request.Config.Env[c.name] = "optional"
		a.build()
		a.wantStarts(c.installs)
	}
}

func TestGitUsesItsCredentialsInPlaceOfSSH(t *testing.T) {
	t.Parallel()
	a := newApp(t, files{"index.html": ""})
	a.request.Config.Build = "git ls-remote --get-url git@git.example.com:a/b; git ls-remote --get-url ssh://git@git.example.com/c/d"
	a.request.Config.Static, a.request.Secrets = ".", []string{"GIT_CREDENTIALS=https://user:token@git.example.com\n"}
	if a.build(); !strings.Contains(a.log.String(), "https://git.example.com/a/b\nhttps://git.example.com/c/d") {
		t.Errorf("git would fetch from\n%s", &a.log)
	}
	a.request.Secrets = []string{"GIT_CREDENTIALS=only-a-token"}
	a.wantFailure(store.StagePlan, "https://USER:TOKEN@")
}
