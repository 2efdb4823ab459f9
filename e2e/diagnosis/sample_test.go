package diagnosis

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ghosty/ghosty/e2e/harness"
)

// sample is one app of the corpus: a txtar archive whose comment is a sentence, a blank line, and lines of "key: value".
//
//	verdict  what the diagnosis must be
//	at       a FILE or FILE:LINE that the evidence must name
//	says     text that the explanation or a step must have
//	never    text that they must not have
//	app      an app that it takes turns to use, for its build cache
//	before   a command to run first
//	ship     the command that ships it, in place of "ghosty deploy", or "nothing"
//	visit    a METHOD and a path that a stranger asks of it once it is live
//	fix      a command that mends it, which a step must state
//
// Files under fix/ mend it too, and replace the files of their names.
type sample struct {
	name       string
	keys       map[string][]string
	files, fix harness.Files
}

func (s sample) get(key string) string { return strings.Join(s.keys[key], " ") }

// readSamples fills in the placeholders that it is given, in pairs.
func readSamples(t *testing.T, pattern string, placeholders ...string) (samples []sample) {
	paths, err := filepath.Glob(pattern)
	harness.Check(t, err)
	fill := strings.NewReplacer(placeholders...)
	for _, path := range paths {
		archive := txtar.Parse([]byte(fill.Replace(harness.Read(t, "", path))))
		s := sample{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), keys: map[string][]string{}, files: harness.Files{}, fix: harness.Files{}}
		_, header, _ := strings.Cut(string(archive.Comment), "\n\n")
		for line := range strings.Lines(header) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			s.keys[key] = append(s.keys[key], value)
		}
		for _, file := range archive.Files {
			if name, mends := strings.CutPrefix(file.Name, "fix/"); mends {
				s.fix[name] = string(file.Data)
			} else {
				s.files[name] = string(file.Data)
			}
		}
		samples = append(samples, s)
	}
	return samples
}
