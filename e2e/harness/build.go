package harness

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

// coverVariable names a folder. If it is set, the program counts its coverage and writes the counts there.
const coverVariable = "GHOSTY_TEST_COVER"

// binaryVariable hands the program on to a test that runs itself again.
const binaryVariable = "GHOSTY_TEST_BINARY"

//go:embed race-tests
var raceTests string

var (
	binDirs   sync.Map
	build     = sync.OnceValues(func() (string, error) { return compile("CGO_ENABLED=0") })
	raceBuild = sync.OnceValues(func() (string, error) { return compile("CGO_ENABLED=1", "-race") })
)

// Binary returns the path of the ghosty program, which it builds on first use: as a release does, or with the race detector.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv(binaryVariable); path != "" {
		return path
	}
	chosen := build
	if detectsRaces(t) {
		chosen = raceBuild
	}
	path, err := chosen()
	Check(t, err)
	return path
}

// detectsRaces is true for a test named in race-tests when the tests themselves run with -race, and for all with GHOSTY_TEST_RACE.
func detectsRaces(t testing.TB) bool {
	test, _, _ := strings.Cut(t.Name(), "/")
	info, _ := debug.ReadBuildInfo()
	underRace := info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	return os.Getenv("GHOSTY_TEST_RACE") != "" || underRace && slices.Contains(strings.Split(raceTests, "\n"), test)
}

func compile(cgo string, flags ...string) (string, error) {
	dir, err := os.MkdirTemp("", "ghosty-bin")
	if err != nil {
		return "", err
	}
	binDirs.Store(dir, nil)
	if os.Getenv(coverVariable) != "" {
		flags = append(flags, "-cover", "-covermode=atomic")
	}
	compiler := exec.Command("go", slices.Concat([]string{"build", "-ldflags=-s -w", "-o", dir}, flags, []string{"github.com/ghosty/ghosty/cmd/ghosty"})...)
	compiler.Env = append(os.Environ(), cgo)
	if output, err := compiler.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build ghosty: %w\n%s", err, output)
	}
	return filepath.Join(dir, "ghosty"), os.Chmod(dir, 0o755)
}

func removeBuilds() {
	for dir := range binDirs.Range {
		os.RemoveAll(dir.(string))
	}
}
