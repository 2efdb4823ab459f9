package codesync

import (
	"io/fs"
	"strings"
	"testing"
)

func TestShippedHidesWhatADeployKeepsBack(t *testing.T) {
	newHome(t)
	dir := t.TempDir()
	write(t, dir, ".gitignore=dist/\n*.lock", "dist/index.html=", "yarn.lock=", "src/a.js=", "src/b.lock=", ".env=", "node_modules/a/a.js=")
	files, err := Shipped(t.Context(), dir)
	check(t, err)
	var seen []string
	check(t, fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		seen = append(seen, name)
		return err
	}))
	if got := strings.Join(seen, " "); got != ". .gitignore src src/a.js" {
		t.Errorf("got %s", got)
	}
	if _, err := files.Open("dist/index.html"); err == nil {
		t.Error("opened an ignored file")
	}
}
