// Package gitignore reads .gitignore files as git does.
package gitignore

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Lines returns a file's lines, without blank ones and comments.
func Lines(data []byte) (lines []string) {
	text := string(WithoutBOM(data))
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	// As in git, a line's end has at most one CR: macOS's "Icon\r" is a name, and says nothing of a folder of icons.
	for line := range strings.SplitSeq(text, "\n") {
		if line = strings.TrimSuffix(line, "\r"); strings.TrimSpace(line) != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// WithoutBOM returns text as UTF-8. PowerShell's `echo x > .gitignore` writes UTF-16 with a byte-order mark.
func WithoutBOM(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// Matcher returns a test of whether a tree's own .gitignore files keep back a file, or a folder that it is in.
// Read returns nil for a file that the tree lacks.
func Matcher(read func(path string) []byte) func(file string) bool {
	known := map[string][]Pattern{}
	return func(file string) bool {
		var patterns []Pattern
		folder := ""
		for part := range strings.SplitSeq(file, "/") {
			if _, ok := known[folder]; !ok {
				known[folder] = nil
				for _, line := range Lines(read(folder + ".gitignore")) {
					known[folder] = append(known[folder], Parse(folder, line))
				}
			}
			patterns = append(patterns, known[folder]...)
			ignored := false
			for i := range patterns {
				if patterns[i].Matches(folder+part, folder+part != file) {
					ignored = !patterns[i].Negated
				}
			}
			if ignored {
				return true
			}
			folder += part + "/"
		}
		return false
	}
}
