package appconfig_test

import (
	"strings"
	"testing"

	"github.com/ghosty/ghosty/internal/appconfig"
)

func TestMistakesInWorkersAndRoutinesAreNamed(t *testing.T) {
	routine := func(keys string) string { return `"routines": [{"name": "r", "schedule": "@daily"` + keys + `}]` }
	for keys, want := range map[string]string{
		`"workers": {"bot": " "}`:                     "has no command",
		`"workers": {"web": "x"}`:                     `cannot be called "web"`,
		`"workers": {"a] b": "x"}`:                    "cannot be the name of a worker",
		routine(""):                                   "has nothing to do",
		routine(`, "path": "/x", "command": "x"`):     `cannot have a "path"`,
		routine(`, "command": "x", "timeout": "90"`):  "cannot be this routine's timeout",
		routine(`, "command": "x", "timeout": "25h"`): "cannot be this routine's timeout",
		routine(`, "path": "/x", "timeout": "11m"`):   "cannot be this routine's timeout",
	} {
		if _, err := appconfig.Parse([]byte(`{"name": "x", ` + keys + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
