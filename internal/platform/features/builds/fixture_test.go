package builds_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/features/builds"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/runnertest"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/toolchains"
	"github.com/ghosty/ghosty/internal/platform/infra/toolchains/nodemirror"
	"github.com/ghosty/ghosty/internal/platform/release"
)

type files = map[string]string

const owner = "app"

// countingRunner counts the processes that builds start.
type countingRunner struct {
	runner.Runner
	starts atomic.Int32
}

func (r *countingRunner) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	r.starts.Add(1)
	return r.Runner.Start(ctx, spec)
}

// app is one app whose source grows a layer with each edit.
type app struct {
	t       testing.TB
	runner  *countingRunner
	builder *builds.Builder
	request builds.Request
	log     bytes.Buffer
	builds  int
}

func newApp(t testing.TB, source files, releases ...nodemirror.Release) *app {
	return newAppOn(t, runnertest.New(t), source, releases...)
}

func newAppOn(t testing.TB, r runner.Runner, source files, releases ...nodemirror.Release) *app {
	a := &app{t: t, runner: &countingRunner{Runner: r}, request: builds.Request{App: owner, Config: appconfig.Config{Name: "shop"}}}
	a.builder = builds.New(a.runner, toolchains.New(toolchains.Options{Dir: t.TempDir(), NodeMirror: nodemirror.New(t, releases...).URL}))
	a.request.Log = &a.log
	a.edit(source)
	return a
}

func (a *app) edit(changes files) {
	layer := fmt.Sprint("source-", len(a.request.Source))
	runnertest.WriteLayer(a.t, a.runner.Runner, owner, layer, changes)
	a.request.Source = append(a.request.Source, layer)
}

func (a *app) try() (release.Release, error) {
	a.builds++
	a.request.ID = fmt.Sprint("b", a.builds)
	a.log.Reset()
	a.runner.starts.Store(0)
	return a.builder.Build(a.t.Context(), a.request)
}

func (a *app) build() release.Release {
	a.t.Helper()
	release, err := a.try()
	if err != nil {
		a.t.Fatalf("%v\n%s", err, &a.log)
	}
	return release
}

func (a *app) wantFailure(step store.Stage, words string) *store.Failure {
	a.t.Helper()
	_, err := a.try()
	failure, ok := errors.AsType[*store.Failure](err)
	if !ok || failure.Stage != step || !strings.Contains(failure.Cause+" "+failure.Next, words) {
		a.t.Fatalf("got %#v, want a failure to %s with %q\n%s", err, step, words, &a.log)
	}
	return failure
}

// wantStarts checks how many processes the last build started.
func (a *app) wantStarts(want int32) {
	a.t.Helper()
	if got := a.runner.starts.Load(); got != want {
		a.t.Errorf("the build started %d processes, want %d\n%s", got, want, &a.log)
	}
}

// output runs a release whose app prints something and ends.
func (a *app) output(release release.Release) string {
	a.t.Helper()
	var output bytes.Buffer
	spec := release.Spec(owner, release.Web)
	spec.Stdout, spec.Stderr = &output, &output
	exit, err := runner.Run(a.t.Context(), a.runner.Runner, spec)
	if err != nil || !exit.OK() {
		a.t.Fatalf("%s: %+v, %v\n%s\nafter\n%s", release.Web, exit, err, &output, &a.log)
	}
	return strings.TrimSpace(output.String())
}

func (a *app) wantOutput(release release.Release, want string) {
	a.t.Helper()
	if got := a.output(release); got != want {
		a.t.Errorf("the app printed %q, want %q\nafter\n%s", got, want, &a.log)
	}
}

// tarball packs an npm package.
func tarball(contents files) string {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	for name, content := range contents {
		entries.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o755, Size: int64(len(content))})
		entries.Write([]byte(content))
	}
	entries.Close()
	zipped.Close()
	return archive.String()
}
