package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/process"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

func TestARestoreWritesNothingOutsideItsFolder(t *testing.T) {
	// A name that ends in / is a folder, and one that ends in @ a link to the folder outside.
	for _, names := range [][]string{
		{"../", "../planted"},
		{"repos/../../", "repos/../../planted"},
		{"repos/app/", "repos/app/../../../outside/planted"},
		{"repos/app/", "repos/app/objects@"},
		{"toolchains/", "toolchains/node@", "toolchains/node/planted"},
		{"volumes/app/files/", "volumes/app/files/out@", "volumes/app/files/out/planted"},
		{"volumes/app/../", "volumes/app/../planted"},
		{"layers/app/top/", "layers/app/top/out@", "layers/app/top/out/planted"},
		{"secrets.key"},
	} {
		root := t.TempDir()
		outside, data := filepath.Join(root, "outside"), filepath.Join(root, "data")
		var archive bytes.Buffer
		w := writer{tar: tar.NewWriter(&archive)}
		err := errors.Join(os.Mkdir(outside, 0o755), w.json(manifestName, Manifest{}))
		for _, name := range names {
			if folder, ok := strings.CutSuffix(name, "/"); ok {
				err = errors.Join(err, w.folder(folder))
			} else if link, ok := strings.CutSuffix(name, "@"); ok {
				err = errors.Join(err, w.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: link, Linkname: outside}))
			} else {
				err = errors.Join(err, w.json(name, "planted"))
			}
		}
		apps, failure := process.New(filepath.Join(data, "apps"))
		if err := errors.Join(err, failure, w.json(outcomeName, outcome{}), w.tar.Close()); err != nil {
			t.Fatal(err)
		}

		err = Target{
			Store: store.Location{File: filepath.Join(data, "store.db")}, Runner: apps,
			Repos: filepath.Join(data, "repos"), Toolchains: filepath.Join(data, "toolchains"),
		}.Restore(t.Context(), &archive)
		apps.Close()
		beside, _ := os.ReadDir(root)
		if planted, _ := os.ReadDir(outside); err == nil || len(planted) > 0 || len(beside) != 2 {
			t.Errorf("%v: got %v, with %v and %v outside", names, err, planted, beside)
		}
	}
}

func TestAStreamOfManyPartsComesBackWhole(t *testing.T) {
	var archive bytes.Buffer
	w, sent := writer{tar: tar.NewWriter(&archive)}, strings.Repeat("0123456789", partSize/4)
	err := errors.Join(w.json(manifestName, Manifest{}), w.stream(storeSection, func(out io.Writer) error {
		_, err := io.WriteString(out, sent)
		return err
	}), w.json(outcomeName, outcome{}))
	r, _, failure := openArchive(&archive)
	if err := errors.Join(err, failure); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(r.joined(storeSection)); string(got) != sent || r.current.Name != outcomeName {
		t.Errorf("got %d of %d bytes, %v", len(got), len(sent), err)
	}
}

func TestAScheduleRemovesOnlyItsOwnOldBackupsAndOnlyAfterASuccess(t *testing.T) {
	key, _ := age.GenerateX25519Identity()
	failure := errors.New("the disk is full")
	folder := Folder(t.TempDir())
	s := &Service{
		Flags:  Flags{To: string(folder), Fixed: folder, Recipients: []age.Recipient{key.Recipient()}, Every: time.Hour, Keep: 2},
		Server: "one", Locks: new(locks.Set), StateFile: filepath.Join(t.TempDir(), "backups.json"),
		Archive: func(context.Context, io.Writer) ([]string, error) { return nil, failure },
	}
	ago := func(hours time.Duration) string { return s.name(time.Now().Add(-hours * time.Hour)) }
	oldest, old := ago(3), ago(2)
	foreign := []string{"notes.txt", strings.Replace(ago(9), "one", "two", 1), ago(-999)}
	for _, name := range append([]string{oldest, old, "." + oldest + "123"}, foreign...) {
		os.WriteFile(filepath.Join(string(folder), name), nil, 0o600)
	}
	expect := func(want ...string) {
		t.Helper()
		if names, _ := folder.List(t.Context()); !slices.Equal(names, slices.Sorted(slices.Values(append(want, foreign...)))) {
			t.Errorf("the folder holds %v", names)
		}
	}

	if _, err := s.runOnce(t.Context()); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	expect(oldest, old)
	failure = nil
	if _, err := s.runOnce(t.Context()); err != nil {
		t.Fatal(err)
	}
	latest, _ := s.Latest()
	expect(old, s.name(latest))
	failure = errors.New("none was due")
	if _, err := s.runOnce(t.Context()); err != nil {
		t.Error(err)
	}
}
