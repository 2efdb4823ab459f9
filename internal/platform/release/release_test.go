package release

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

func TestAReleaseOfFormat1IsReadAndWrittenUnchanged(t *testing.T) {
	const stored = `{"kind":"Node","layers":["deps","src"],"start":"node .","migrate":"node m.js","env":["A=1"],
		"tools":[{"root":"/opt/node","bin":"/opt/node/bin"}],"scratch":[".cache"],"static":"public","single_page":true}`
	var release Release
	if err := json.Unmarshal([]byte(stored), &release); err != nil {
		t.Fatal(err)
	}
	want := runner.Spec{
		Owner: "app", Command: "node .", Code: []string{"deps", "src"}, Scratch: []string{".cache"},
		Tools: []runner.Tool{{Root: "/opt/node", Bin: "/opt/node/bin"}}, Env: []string{"A=1", "B=2"},
	}
	if got := release.Spec("app", release.Web, "B=2"); !reflect.DeepEqual(got, want) {
		t.Errorf("it runs as %+v", got)
	}

	var before, after any
	written, _ := json.Marshal(release)
	json.Unmarshal([]byte(stored), &before)
	json.Unmarshal(written, &after)
	if !reflect.DeepEqual(before, after) {
		t.Errorf("it is written as %s", written)
	}
}
