package gitobj

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

func TestTreesHaveTheIDsThatGitGivesThem(t *testing.T) {
	dir, files := t.TempDir(), Files{}
	// A folder sorts as if its name ended in a slash, which puts "a" between "a.txt" and "a0".
	for _, path := range []string{"a/b", "a/c/d", "a-b", "a.txt", "a0", "ab/c", "é", "Z"} {
		files[path] = File{filemode.Regular, BlobID([]byte(path))}
		os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), 0o755)
		if err := os.WriteFile(filepath.Join(dir, path), []byte(path), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	git := exec.Command("sh", "-c", "git init -q && git add . && git write-tree")
	git.Dir = dir
	want, err := git.Output()
	root, trees := files.Trees()
	if err != nil || root.String() != strings.TrimSpace(string(want)) {
		t.Errorf("got %s, git says %s (%v)", root, want, err)
	}
	if entries, err := ParseTree(trees[root]); err != nil || len(entries) != 7 || entries[1].Name != "a" || !entries[1].IsDir() {
		t.Errorf("read back %v, %v", entries, err)
	}
}

func TestPrivateNamesDoNotTravelInAnySpelling(t *testing.T) {
	for _, path := range []string{
		".env", ".ENV", ".env.local", ".envrc", "api/.Env.production", ".env.example.bak", ".env/lib/site.py",
		"node_modules/x", "web/Node_Modules/x", ".git/config", ".GIT/config", ".git./config", "GIT~1/config", ".g\u200cit/config",
		".ghosty/link.json", "GHOSTY~1/link.json", `a\.git\config`, "../x", `..\x`, "/etc/passwd", "a//b", ".", "", "\xff",
	} {
		if Travels(path) {
			t.Errorf("%q travels", path)
		}
	}
	for _, path := range []string{".env.example", ".env.local.SAMPLE", ".env-template", "env.js", ".gitignore", ".github/x.yml", "a b/c..d"} {
		if !Travels(path) {
			t.Errorf("%q does not travel", path)
		}
	}
}
