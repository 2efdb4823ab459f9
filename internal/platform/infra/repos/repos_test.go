package repos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/locks"
)

const app = "app-1"

func newStore(t testing.TB) *Store {
	s, err := Open(t.TempDir(), new(locks.Set))
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// code makes files from "path=content", or "path->target" for a link.
func code(files ...string) fstest.MapFS {
	made := fstest.MapFS{}
	for _, file := range files {
		if path, target, ok := strings.Cut(file, "->"); ok {
			made[path] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		} else {
			path, content, _ := strings.Cut(file, "=")
			made[path] = &fstest.MapFile{Data: []byte(content)}
		}
	}
	return made
}

func on(base string) Change {
	return Change{Source: api.Source{Base: base}, AuthorEmail: "owner@example.com"}
}

// Save receives and commits a change, as a deploy does.
func (s *Store) Save(ctx context.Context, appID string, change Change) (Commit, error) {
	incoming, err := s.Receive(ctx, appID, change)
	if err != nil {
		return Commit{}, err
	}
	defer incoming.Close()
	return incoming.Commit(ctx)
}

func (s *Store) SaveFiles(ctx context.Context, appID string, files fs.FS, change Change) (_ Commit, err error) {
	if change.Tree, change.Pack, err = Pack(files); err != nil {
		return Commit{}, err
	}
	return s.Save(ctx, appID, change)
}

func save(t testing.TB, s *Store, change Change, files ...string) Commit {
	t.Helper()
	commit, err := s.SaveFiles(t.Context(), app, code(files...), change)
	check(t, err)
	return commit
}

func wantHead(t *testing.T, s *Store, want string) {
	t.Helper()
	if head, err := s.Head(t.Context(), app); err != nil || head != want {
		t.Errorf("main is at %q (%v), want %q", head, err, want)
	}
}

func wantCode(t *testing.T, err error, want api.Code) {
	t.Helper()
	if api.CodeOf(err) != want {
		t.Errorf("got %s (%v), want %s", api.CodeOf(err), err, want)
	}
}

func fsck(t *testing.T, s *Store) {
	t.Helper()
	check(t, run(s.repo(app).command(t.Context(), "fsck", "--strict")))
}

func TestSavedCodeIsACommitThatGitAccepts(t *testing.T) {
	s := newStore(t)
	wantHead(t, s, "")
	first := save(t, s, Change{AuthorName: "A <b>\nc", AuthorEmail: "owner@example.com", Message: "Start\n\nMore"}, "a=1")
	second := save(t, s, on(first.ID), "a=2")
	check(t, s.Create(t.Context(), app))
	wantHead(t, s, second.ID)
	fsck(t, s)

	log, err := s.Log(t.Context(), app, "", 10)
	if err != nil || len(log) != 2 || log[1].Subject != "Start" || log[1].Author != "owner@example.com" {
		t.Errorf("log: %+v, %v", log, err)
	}
	if again := save(t, s, on(""), "a=2"); !again.Unchanged || again.ID != second.ID || !bytes.Equal(again.Object, second.Object) {
		t.Errorf("the same files again: %+v", again)
	}
	check(t, run(s.repo(app).command(t.Context(), "pack-refs", "--all")))
	wantHead(t, s, second.ID)
}

func TestAFolderThatIsBehindIsRefused(t *testing.T) {
	s := newStore(t)
	first := save(t, s, on(""), "a=1")
	second := save(t, s, on(first.ID), "a=2")
	for _, change := range []Change{on(first.ID), on(""), {FromCI: true, AuthorEmail: "member@example.com"}} {
		_, err := s.SaveFiles(t.Context(), app, code("a=3"), change)
		wantCode(t, err, api.CodeFolderBehind)
	}
	wantHead(t, s, second.ID)

	fromCI := save(t, s, Change{FromCI: true, AuthorEmail: "owner@example.com"}, "a=3")
	if parent, _ := s.Parent(app, fromCI.ID); parent != second.ID {
		t.Errorf("CI's commit follows %q", parent)
	}
}

func TestOfSimultaneousDeploysFromOneBaseOneWins(t *testing.T) {
	s := newStore(t)
	change := on(save(t, s, on(""), "a=0").ID)
	var accepted []string
	var mu sync.Mutex
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			commit, err := s.SaveFiles(t.Context(), app, code(fmt.Sprint("a=", i+1)), change)
			if err != nil {
				wantCode(t, err, api.CodeFolderBehind)
				return
			}
			wantHead(t, s, commit.ID)
			mu.Lock()
			defer mu.Unlock()
			accepted = append(accepted, commit.ID)
		})
	}
	group.Wait()
	if len(accepted) != 1 {
		t.Errorf("accepted %v", accepted)
	}
}

func TestAPreviewLeavesMainAlone(t *testing.T) {
	s := newStore(t)
	first := save(t, s, on(""), "a=1")
	second := save(t, s, on(first.ID), "a=2")
	change := on(first.ID)
	change.Preview = "idea"
	preview := save(t, s, change, "a=3")
	if !save(t, s, change, "a=3").Unchanged {
		t.Error("the same preview again made a commit")
	}
	for range 2 {
		check(t, s.RemovePreview(t.Context(), app, "idea"))
	}
	wantHead(t, s, second.ID)
	if parent, err := s.Parent(app, preview.ID); err != nil || parent != first.ID {
		t.Errorf("the preview follows %q, %v", parent, err)
	}
	if save(t, s, change, "a=3").Unchanged {
		t.Error("the preview's ref outlived it")
	}
}

func TestARefusedChangeLeavesNothing(t *testing.T) {
	s := newStore(t)
	tree, pack, err := Pack(code("dir/a=1"))
	check(t, err)
	incoming, err := s.Receive(t.Context(), app, Change{Source: api.Source{Tree: tree}, Pack: pack})
	check(t, err)
	if data, err := fs.ReadFile(incoming.Files, "dir/a"); string(data) != "1" {
		t.Errorf("the check read %q, %v", data, err)
	}
	incoming.Close()
	wantHead(t, s, "")
	for _, dir := range []string{incomingDir, app + ".git/objects/pack"} {
		if left, _ := os.ReadDir(filepath.Join(s.dir, dir)); len(left) > 0 {
			t.Errorf("%s has %v", dir, left)
		}
	}
}

func TestACommitIsAFileSystemWhoseLinksStayInside(t *testing.T) {
	s := newStore(t)
	sound := []string{"a=1", "dir/b=22", "dir.txt=3", "dir/deep/c=", "dir/up->../a"}
	first := save(t, s, on(""), sound...)
	files, err := s.FS(app, first.ID)
	check(t, err)
	check(t, fstest.TestFS(files, "a", "dir/b", "dir/deep/c", "dir/up"))

	files, err = s.FS(app, save(t, s, on(first.ID), append(sound, "out->../a", "abs->/a", "loop->loop", "via->dir/deep")...).ID)
	check(t, err)
	for _, name := range []string{"out", "abs", "loop", "a/b", "missing"} {
		if _, err := fs.ReadFile(files, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
	_, err = fs.Stat(files, "via/c")
	check(t, err)
	_, err = s.FS(app, strings.Repeat("1", 40))
	wantCode(t, err, api.CodeNotFound)
}

func TestChangesBetweenCommits(t *testing.T) {
	s := newStore(t)
	from := save(t, s, on(""), "same/a=1", "edit=1\n", "gone/a=1", "gone/b=1", "swap=1", "back/a=1").ID
	to := save(t, s, on(from), "same/a=1", "edit=2\n", "swap/a=3", "back=4", "link->edit").ID

	changes, err := s.Diff(t.Context(), app, from, to)
	check(t, err)
	want := "[{back/a deleted} {back added} {edit modified} {gone/a deleted} {gone/b deleted} {link added} {swap deleted} {swap/a added}]"
	if got := fmt.Sprint(changes); got != want {
		t.Errorf("diff: %s", got)
	}

	var layer []string
	for entry, err := range s.Entries(t.Context(), app, from, to) {
		check(t, err)
		if entry.Deleted {
			layer = append(layer, "delete "+entry.Path)
			continue
		}
		content, _ := io.ReadAll(entry.Content)
		layer = append(layer, fmt.Sprintf("%s %s %s", entry.Mode, entry.Path, content))
	}
	if diff := cmp.Diff([]string{"-rw-r--r-- back 4", "-rw-r--r-- edit 2\n", "delete gone", "L--------- link edit", "-rw-r--r-- swap/a 3"}, layer); diff != "" {
		t.Error(diff)
	}

	patch, truncated, err := s.Patch(t.Context(), app, from, to, 1<<20)
	if err != nil || truncated || !strings.Contains(patch, "-1\n+2\n") {
		t.Errorf("patch: %q, %v", patch, err)
	}
	patch, truncated, err = s.Patch(t.Context(), app, "", to, 100)
	if err != nil || !truncated || len(patch) > 100 || !strings.HasSuffix(patch, "\n") {
		t.Errorf("short patch: %q, %v", patch, err)
	}
}

func TestEveryCommitStaysReadableWhilePacksAreMerged(t *testing.T) {
	s := newStore(t)
	change := on("")
	change.Preview = "old"
	commits := []string{save(t, s, change, "n=0").ID}
	check(t, s.RemovePreview(t.Context(), app, "old"))
	early, err := s.FS(app, commits[0])
	check(t, err)
	_, err = fs.Stat(early, "n")
	check(t, err)

	unfinished := filepath.Join(s.repo(app).path, "objects/pack/tmp_pack_left")
	check(t, os.WriteFile(unfinished, nil, 0o600))

	saving, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	first := commits[0]
	readers.Go(func() {
		for ; saving.Err() == nil; time.Sleep(time.Millisecond) {
			if _, err := s.Files(t.Context(), app, first); err != nil {
				t.Errorf("read during a repack: %v", err)
				return
			}
		}
	})
	for head := ""; len(commits) < 2*maxPacks; commits = append(commits, head) {
		head = save(t, s, on(head), fmt.Sprint("n=", len(commits))).ID
	}
	s.repacks.Wait()
	stop()
	readers.Wait()
	if packs, _ := filepath.Glob(filepath.Join(s.repo(app).path, "objects/pack/*.pack")); len(packs) >= len(commits)-maxPacks/2 {
		t.Errorf("%d packs", len(packs))
	}
	if _, err := os.Stat(unfinished); err == nil {
		t.Error("what a killed repack left is still there")
	}
	unindexed := filepath.Join(s.repo(app).path, "objects/pack/pack-"+strings.Repeat("0", 39)+"1.pack")
	check(t, os.WriteFile(unindexed, nil, 0o600))
	for i, commit := range commits {
		files := early
		if i > 0 {
			files, err = s.FS(app, commit)
			check(t, err)
		}
		if data, err := fs.ReadFile(files, "n"); string(data) != fmt.Sprint(i) {
			t.Errorf("commit %d holds %q, %v", i, data, err)
		}
	}
	fsck(t, s)
}
