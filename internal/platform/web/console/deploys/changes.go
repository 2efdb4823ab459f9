package deploys

import "strings"

// A page shows so much of a patch. A clone has the rest.
const (
	shownFiles = 100
	shownLines = 2000
	// A file's change starts unfolded if it is no longer than this.
	unfoldedLines = 40
)

// filePatch is one file's part of a unified diff.
type filePatch struct {
	path           string
	lines          []string
	added, removed int
}

// splitPatch also reports whether it left some of the patch out.
func splitPatch(patch string) (files []filePatch, cut bool) {
	inHunks, count := false, 0
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\r\n")
		header, startsFile := strings.CutPrefix(line, "diff --git ")
		if count++; count > shownLines || startsFile && len(files) == shownFiles {
			return files, true
		}
		if startsFile {
			_, path, _ := strings.Cut(strings.ReplaceAll(header, `"`, ""), " b/")
			files, inHunks = append(files, filePatch{path: path}), false
			continue
		}
		if len(files) == 0 {
			continue
		}
		file := &files[len(files)-1]
		inHunks = inHunks || strings.HasPrefix(line, "@@")
		switch {
		case inHunks && strings.HasPrefix(line, "+"):
			file.added++
		case inHunks && strings.HasPrefix(line, "-"):
			file.removed++
		}
		if inHunks || strings.HasPrefix(line, "Binary files") || strings.HasPrefix(line, "rename ") {
			file.lines = append(file.lines, line)
		}
	}
	return files, false
}
