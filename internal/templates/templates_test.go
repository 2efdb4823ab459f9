package templates

import (
	"bytes"
	"encoding/json"
	"go/format"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
)

func read(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestEveryTemplateIsAWholeAppWithItsName(t *testing.T) {
	for _, template := range List() {
		dir := filepath.Join(t.TempDir(), "new")
		if err := Write(dir, template.Name, "expenses"); err != nil {
			t.Fatal(err)
		}
		if config, err := appconfig.Parse([]byte(read(t, dir, appconfig.FileName))); err != nil || config.Name != "expenses" {
			t.Errorf("%s: config %+v, %v", template.Name, config, err)
		}
		for name, want := range map[string]string{toolsFile: `"mcp"`, ".gitignore": ".env*", "CLAUDE.md": "@AGENTS.md", guideFile: "## This app's files"} {
			if !strings.Contains(read(t, dir, name), want) {
				t.Errorf("%s: %s lacks %s", template.Name, name, want)
			}
		}
		fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, _ error) error {
			if entry.IsDir() {
				return nil
			}
			text := []byte(read(t, dir, path))
			formatted, _ := format.Source(text)
			if bytes.Contains(text, []byte("starter-app")) || filepath.Ext(path) == ".in" || filepath.Ext(path) == ".go" && !bytes.Equal(text, formatted) {
				t.Errorf("%s: %s is unfinished", template.Name, path)
			}
			return nil
		})
	}
}

func TestWriteRefusesBadNamesAndOverwritesNothing(t *testing.T) {
	dir := folderWith(t, map[string]string{"server.js": "mine"})
	for names, want := range map[[2]string]api.Code{
		{"rails", "app"}: api.CodeInvalidInput, {"shared", "app"}: api.CodeInvalidInput, {"node", `a"b`}: api.CodeInvalidInput, {"", "app"}: api.CodeFolderNotEmpty,
	} {
		if err := Write(dir, names[0], names[1]); api.CodeOf(err) != want {
			t.Errorf("%q: %v", names, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || read(t, dir, "server.js") != "mine" {
		t.Errorf("the folder has %v", entries)
	}
}

func TestAdoptAddsWhatIsMissingAndOverwritesNothing(t *testing.T) {
	own := map[string]string{guideFile: "Our rules", ".gitignore": "ours", "index.js": "code"}
	dir := folderWith(t, own)
	written, err := Adopt(dir, "app")
	if want := []string{toolsFile, "CLAUDE.md", spareGuideFile, appconfig.FileName}; err != nil || !slices.Equal(written, want) {
		t.Errorf("wrote %v, %v", written, err)
	}
	for name, text := range own {
		if read(t, dir, name) != text {
			t.Errorf("%s changed", name)
		}
	}
	if got := read(t, dir, "CLAUDE.md"); got != "@AGENTS.md\n@GHOSTY.md\n" {
		t.Errorf("CLAUDE.md: %q", got)
	}
	if written, err := Adopt(dir, "app"); err != nil || written != nil {
		t.Errorf("a second time, wrote %v, %v", written, err)
	}
}

func TestAdoptMergesIntoToolsAsPeopleSaveThem(t *testing.T) {
	for original, kept := range map[string]string{
		"":                   "",
		`{"inputs": [1]}`:    `"inputs": [1]`,
		`{"mcpServers": {}}`: "",
		"\ufeff{\r\n  // Ours\r\n  \"mcpServers\": {\r\n    \"db\": {\"command\": \"db\"},\r\n  }\r\n}\r\n": "// Ours\r\n",
		`{"mcpServers": {"db": {"command": "db"}}}`:                                                         `"db": {"command": "db"}`,
		`{"mcpServers": {"ghosty": {"command": "/opt/ghosty"}}}`:                                            "/opt/ghosty",
	} {
		dir := folderWith(t, map[string]string{toolsFile: original})
		_, err := Adopt(dir, "app")
		text := read(t, dir, toolsFile)
		var tools struct {
			Servers map[string]struct{ Command string } `json:"mcpServers"`
		}
		standard, _ := hujson.Standardize([]byte(text))
		json.Unmarshal(standard, &tools)
		if err != nil || !strings.HasSuffix(tools.Servers["ghosty"].Command, "ghosty") || !strings.Contains(text, kept) || json.Valid([]byte(original)) && !json.Valid([]byte(text)) {
			t.Errorf("%q became %q, %v", original, text, err)
		}
	}
	for _, broken := range []string{"{", "[]", `{"mcpServers": 1}`} {
		dir := folderWith(t, map[string]string{toolsFile: broken})
		_, err := Adopt(dir, "app")
		if api.CodeOf(err) != api.CodeConfigInvalid || read(t, dir, toolsFile) != broken || exists(dir, appconfig.FileName) {
			t.Errorf("%q: %v", broken, err)
		}
	}
}
