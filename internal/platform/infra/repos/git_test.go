package repos

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMissingOrOldGitIsNamed(t *testing.T) {
	for script, want := range map[string]string{
		"":                        "not installed",
		"exit 1":                  "does not run",
		"echo git version 2.31.9": "2.31, is too old",
		"echo git version 2.32.0": "",
		"echo 'git version 3.0.1 (Apple Git-200)'": "",
	} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		if script != "" {
			if err := os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := FindGit(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", script, err, want)
		}
	}
}
