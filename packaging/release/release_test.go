package main

import (
	"archive/zip"
	"crypto/sha256"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
)

// packAll makes every platform's packages, with a line of text in place of each program. e2e/install runs real ones.
func packAll(t *testing.T) *release {
	r := &release{out: t.TempDir(), built: map[platform]map[string]file{}, sums: map[string][sha256.Size]byte{}}
	r.platforms, _ = parsePlatforms(strings.Join(everyPlatform, ","))
	for _, p := range r.platforms {
		r.built[p] = map[string]file{}
		for _, program := range programs {
			r.built[p][program] = executable([]byte(program + " for " + p.String()))
		}
	}
	if err := r.prepare(); err != nil {
		t.Fatal(err)
	}
	if err := r.writePackages(); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestEachPackageCarriesItsOwnPlatformsProgram(t *testing.T) {
	t.Chdir("../..")
	r := packAll(t)
	if want := 6 + 2 + 2 + 2*7 + 1; len(r.sums) != want {
		t.Errorf("the release has %d files, want %d", len(r.sums), want)
	}
	for script, want := range map[string]string{
		`tar -xzOf ghosty_*_darwin_arm64.tar.gz --wildcards '*/ghosty-acp'`:                            "ghosty-acp for darwin/arm64",
		`tar -xzOf ghosty-server_*_linux_arm64.tar.gz --wildcards '*/bin/ghosty'`:                      "ghosty for linux/arm64",
		`dpkg-deb --fsys-tarfile *_amd64.deb | tar -xO ./usr/lib/ghosty/downloads/ghosty-darwin-amd64`: "ghosty for darwin/amd64",
		`dpkg-deb --contents *_arm64.deb | grep -c downloads/ghosty`:                                   "12\n",
		// Of the six optional dependencies, npm must take the one that it is told the computer needs.
		`npm install --offline --silent --no-audit --cache cache --prefix app --os win32 --cpu x64 ./ghosty-cli-[0-9]*.tgz
		cat app/node_modules/ghosty-cli-*/bin/ghosty*`: "ghosty for windows/amd64",
	} {
		shell := exec.Command("sh", "-ec", script)
		shell.Dir = r.out
		if got, err := shell.CombinedOutput(); string(got) != want {
			t.Errorf("%s\nprinted %q (%v), want %q", script, got, err, want)
		}
	}

	name := "ghosty_" + api.Version + "_windows_arm64"
	archive, err := zip.OpenReader(filepath.Join(r.out, name+".zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if got, err := fs.ReadFile(archive, name+"/ghosty.exe"); string(got) != "ghosty for windows/arm64" {
		t.Errorf("the zip has %q, %v", got, err)
	}
}

func TestTheSameProgramsGiveTheSamePackages(t *testing.T) {
	t.Chdir("../..")
	if !maps.Equal(packAll(t).sums, packAll(t).sums) {
		t.Error("two releases have different checksums")
	}
}

func TestAMistakeIsRefusedBeforeCompiling(t *testing.T) {
	refused := func(want, out, platforms string) {
		if err := run(out, platforms, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("top of the checkout", t.TempDir(), "darwin/arm64")
	t.Chdir("../..")
	refused("choose from", t.TempDir(), "macos")
	refused("is not empty", "docs", "darwin/arm64")
}
