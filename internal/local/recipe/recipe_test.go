package recipe

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ghosty/ghosty/api"
)

func load(t *testing.T, files map[string]string) (api.Recipe, error) {
	dir := t.TempDir()
	for name, content := range files {
		os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "recipe.yaml"))
}

func TestARecipeIsReadAsPeopleSaveIt(t *testing.T) {
	got, err := load(t, map[string]string{
		"recipe.yaml":          "\uFEFFcommand: agent\r\nnode: 22\r\nenv:\r\n  DEBUG: true\r\ninstall: |\r\n  one\r\n  two\r\nskills: [ghosty, ./style]\r\n",
		"style/SKILL.md":       "skill",
		"style/.env":           "hidden",
		"style/scripts/run.sh": "run",
	})
	want := api.Recipe{Command: "agent", Node: "22", Env: map[string]string{"DEBUG": "true"}, Install: "one\ntwo\n", Skills: []api.Skill{
		{Name: "ghosty"},
		{Name: "style", Files: []api.SkillFile{{Path: "SKILL.md", Content: []byte("skill")}, {Path: "scripts/run.sh", Content: []byte("run")}}},
	}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestAMistakeIsLocatedWithoutRepeatingAValue(t *testing.T) {
	for text, want := range map[string]string{
		"command: a\nsecrets:\n  KEY: hunter2\n": "line 3: this key is repeated, or its value has the wrong form",
		"command: a\nmemoryMB: hunter2\n":        "line 2",
		"command: a\ninstal: hunter2\n":          "line 2: a recipe has no key instal",
		"command: a\n\tenv: hunter2\n":           "not valid YAML",
		"skills: [./missing]":                    "has no SKILL.md",
		"skills: [./large]":                      "larger than 1024 KB",
		strings.Repeat("#", maxSize+1):           "limit of 256 KB",
	} {
		_, err := load(t, map[string]string{"recipe.yaml": text, "large/SKILL.md": strings.Repeat("x", api.MaxSkills)})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%.50q: got %v, want %q", text, err, want)
		}
	}
}
