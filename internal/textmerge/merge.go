// Package textmerge combines two edits of a text, whatever their line ends.
package textmerge

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"
)

const (
	MarkOurs   = "<<<<<<< yours"
	markMiddle = "======="
	MarkTheirs = ">>>>>>> deployed"
)

// edit replaces the original's lines from start up to end. Shift is how many lines it and all before it add.
type edit struct{ start, end, shift int }

// side is one of two edited versions of a text, while the merge walks along the original.
type side struct {
	lines []string
	// edits are those not yet merged.
	edits []edit
	// shift is how many lines the merged edits added.
	shift int
}

// Merge combines two edits of a text, line by line, and marks the places that both changed differently.
// A line's end is not an edit, and the result keeps our kind.
func Merge(base, ours, theirs []byte) (merged []byte, clean bool) {
	lineEnd := "\n"
	if HasWindowsEnds(ours) {
		lineEnd, theirs = "\r\n", ToWindows(theirs)
	} else if bytes.Contains(ours, []byte("\n")) {
		theirs = ToUnix(theirs)
	}
	mine, other := newSide(base, ours), newSide(base, theirs)

	var out []string
	clean, done := true, 0
	for len(mine.edits)+len(other.edits) > 0 {
		start, end := nextRegion(mine.edits, other.edits)
		out = append(out, mine.lines[done+mine.shift:start+mine.shift]...)
		myLines, mineEdited := mine.take(start, end)
		otherLines, otherEdited := other.take(start, end)
		switch {
		case !mineEdited:
			out = append(out, otherLines...)
		case !otherEdited, withUnixEnds(strings.Join(myLines, "")) == withUnixEnds(strings.Join(otherLines, "")):
			out = append(out, myLines...)
		default:
			out, clean = append(out, marked(myLines, otherLines, lineEnd)...), false
		}
		done = end
	}
	out = append(out, mine.lines[done+mine.shift:]...)
	return []byte(strings.Join(out, "")), clean
}

// diffTimeout ends the search for the smallest edits. Larger ones are still right, and only conflict sooner.
const diffTimeout = 10 * time.Second

func newSide(original, text []byte) *side {
	s := &side{lines: slices.Collect(strings.Lines(string(text)))}
	at, shift := 0, 0
	for _, part := range diff.DoWithTimeout(withUnixEnds(string(original)), withUnixEnds(string(text)), diffTimeout) {
		count := len(slices.Collect(strings.Lines(part.Text)))
		switch part.Type {
		case diffmatchpatch.DiffInsert:
			shift += count
			s.edits = append(s.edits, edit{at, at, shift})
		case diffmatchpatch.DiffDelete:
			shift -= count
			s.edits = append(s.edits, edit{at, at + count, shift})
			at += count
		default:
			at += count
		}
	}
	return s
}

func withUnixEnds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// nextRegion returns the original's lines under the first edit and every edit that touches it, in a chain.
func nextRegion(a, b []edit) (start, end int) {
	if len(a) == 0 || len(b) > 0 && b[0].start < a[0].start {
		a, b = b, a
	}
	start, end = a[0].start, a[0].start
	for {
		switch {
		case len(a) > 0 && a[0].start <= end:
			end, a = max(end, a[0].end), a[1:]
		case len(b) > 0 && b[0].start <= end:
			end, b = max(end, b[0].end), b[1:]
		default:
			return start, end
		}
	}
}

// take returns this side's lines for a region of the original.
func (s *side) take(start, end int) (lines []string, edited bool) {
	first := start + s.shift
	for ; len(s.edits) > 0 && s.edits[0].start <= end; s.edits = s.edits[1:] {
		s.shift, edited = s.edits[0].shift, true
	}
	return s.lines[first : end+s.shift], edited
}

// marked sets two versions between conflict markers, leaving outside the lines that they start and end with alike.
func marked(ours, theirs []string, lineEnd string) []string {
	head, tail, shorter := 0, 0, min(len(ours), len(theirs))
	for head < shorter && ours[head] == theirs[head] {
		head++
	}
	for head+tail < shorter && ours[len(ours)-1-tail] == theirs[len(theirs)-1-tail] {
		tail++
	}
	lines := slices.Concat(ours[:head], []string{MarkOurs}, ours[head:len(ours)-tail], []string{markMiddle}, theirs[head:len(theirs)-tail], []string{MarkTheirs})
	for i, line := range lines {
		if !strings.HasSuffix(line, "\n") {
			lines[i] += lineEnd
		}
	}
	return append(lines, ours[len(ours)-tail:]...)
}

func HasConflictMarks(content []byte) bool {
	for line := range bytes.Lines(content) {
		if mark := string(bytes.TrimSpace(line)); mark == MarkOurs || mark == MarkTheirs {
			return true
		}
	}
	return false
}
