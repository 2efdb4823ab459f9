package builds_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

func TestAStaticSiteStartsNoProcess(t *testing.T) {
	t.Parallel()
	a := newApp(t, files{"public/index.html": "hello"})
	if release := a.build(); release.Static != "public" || release.Web != "" || len(release.Layers) != 1 {
		t.Errorf("%+v", release)
	}
	a.wantStarts(0)
}

func TestASiteWithNoFrontPageFails(t *testing.T) {
	t.Parallel()
	a := newApp(t, files{"page.html": "hello"})
	a.request.Config.Build, a.request.Config.Static = "mkdir -p dist/browser && cp page.html dist/browser/index.html", "dist"
	a.wantFailure(store.StageBuild, `set "static": "dist/browser"`)

	a.request.Config.Static = "dist/browser"
	if release := a.build(); release.Static != "dist/browser" {
		t.Errorf("%+v", release)
	}
}

func TestAMistakeInAManifestIsLocated(t *testing.T) {
	t.Parallel()
	a := newApp(t, files{"package.json": "{\n\n,}"})
	if failure := a.wantFailure(store.StagePlan, "not valid JSON"); failure.File != "package.json" || failure.Line != 3 {
		t.Errorf("%+v", failure)
	}
}

func TestABuildGetsItsOwnVariablesAndTheProxyButNoOthers(t *testing.T) {
	t.Setenv("SERVER_KEY", "hunter2")
	t.Setenv("NO_PROXY", "inside.example.com")
	a := newApp(t, files{"server.js": ""})
	a.request.Config.Build, a.request.Config.Env = "env", map[string]string{"COLOUR": "green"}
	a.request.Secrets = []string{"BUILD_SECRET=for-builds"}
	release := a.build()

	log := a.log.String()
	for _, want := range []string{"NO_PROXY=inside.example.com", "COLOUR=green", "BUILD_SECRET=for-builds", "npm_config_cache="} {
		if !strings.Contains(log, want) || strings.Contains(log, "hunter2") {
			t.Fatalf("want %s and not the server's key in\n%s", want, log)
		}
	}
	if env := strings.Join(release.Env, " "); strings.Contains(env, "for-builds") || strings.Contains(env, "PROXY") {
		t.Errorf("the release keeps %s", env)
	}
}

func TestABuildThatNeverEndsIsStopped(t *testing.T) {
	t.Parallel()
	a := newApp(t, files{"index.html": ""})
	a.request.Config.Build, a.builder.TimeLimit = "sleep 600", 50*time.Millisecond
	if failure := a.wantFailure(store.StageBuild, "stopped after 50ms"); failure.Reason != store.ReasonTimedOut {
		t.Errorf("%#v", failure)
	}
}

func TestALanguageThatTheServerLacksIsNotTheAppsFault(t *testing.T) {
	for fix, source := range map[string]files{
		"install Go":       {"go.mod": "module shop", "main.go": "package main"},
		"install Python 3": {"main.py": ""},
		"install Node":     {"server.js": ""},
	} {
		t.Run(fix, func(t *testing.T) {
			a := newApp(t, source)
			t.Setenv("PATH", t.TempDir())
			a.wantFailure(store.StagePlatform, fix)
		})
	}
}

// cancelOn cancels a build when a word shows up in its log.
type cancelOn struct {
	word   string
	cancel func()
}

func (c cancelOn) Write(text []byte) (int, error) {
	if strings.Contains(string(text), c.word) {
		c.cancel()
	}
	return len(text), nil
}

func TestACancelledBuildIsNotTheAppsFault(t *testing.T) {
	t.Parallel()
	a := newApp(t, files{"index.html": ""})
	ctx, cancel := context.WithCancel(t.Context())
	request := a.request
	request.ID, request.Config.Build, request.Log = "b", "echo $((40+2)); sleep 600", cancelOn{"42", cancel}
	if _, err := a.builder.Build(ctx, request); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	a.request.Config.Build = "true"
	a.build()
}

func TestABuiltGoProgramNeedsNoGo(t *testing.T) {
	a := newApp(t, files{"go.mod": "module shop", "main.go": `package main; func main() { println("hello") }`})
	for start, needsGo := range map[string]bool{"": false, "go run . --fast": false, "go-app && go version": true} {
		a.request.Config.Start = start
		built := a.build()
		if slices.ContainsFunc(built.Tools, func(tool runner.Tool) bool { return tool.Root != "" }) != needsGo || !strings.Contains(a.output(built), "hello") {
			t.Errorf("started as %q, it has %+v", start, built.Tools)
		}
	}
}

func TestGoIsCompiledAndItsErrorsAreShown(t *testing.T) {
	t.Parallel()
	// A program with no imports compiles little of the standard library into the app's empty cache.
	a := newApp(t, files{"go.mod": "module shop\n\ngo 1.22\n", "cmd/shop/main.go": `package main; func main() { println("hello") }`})
	a.wantOutput(a.build(), "hello")

	a.edit(files{"cmd/shop/main.go": `package main; func main() { greet() }`})
	a.wantFailure(store.StageBuild, "The build failed")
	if !strings.Contains(a.log.String(), "cmd/shop/main.go:1") {
		t.Errorf("the log lacks the compiler's error:\n%s", &a.log)
	}
}
