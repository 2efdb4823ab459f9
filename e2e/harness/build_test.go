package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryTestListedForTheRaceDetectorExists(t *testing.T) {
	files, _ := filepath.Glob("../*_test.go")
	nested, _ := filepath.Glob("../*/*_test.go")
	var sources strings.Builder
	for _, file := range append(files, nested...) {
		source, err := os.ReadFile(file)
		Check(t, err)
		sources.Write(source)
	}
	for name := range strings.SplitSeq(raceTests, "\n") {
		if name != "" && name[0] != '#' && !strings.Contains(sources.String(), "\nfunc "+name+"(") {
			t.Errorf("race-tests names %s, and there is no such test", name)
		}
	}
}
