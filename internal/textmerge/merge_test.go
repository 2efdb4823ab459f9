package textmerge

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestMergeText(t *testing.T) {
	const conflict = MarkOurs + "|%s" + markMiddle + "|%s" + MarkTheirs + "|"
	for name, test := range map[string]struct{ base, ours, theirs, want string }{
		"apart":                 {"a|b|c|", "A|b|c|", "a|b|C|", "A|b|C|"},
		"the same edit":         {"a|b|c|", "A|b|c|", "A|b|C|", "A|b|C|"},
		"the same line":         {"a|b|c|", "a|x|c|", "a|y|c|", "a|" + fmt.Sprintf(conflict, "x|", "y|") + "c|"},
		"deleted and edited":    {"a|b|c|", "a|c|", "a|y|c|", "a|" + fmt.Sprintf(conflict, "", "y|") + "c|"},
		"both added the file":   {"", "a|x|c|", "a|y|c|", "a|" + fmt.Sprintf(conflict, "x|", "y|") + "c|"},
		"no last line end":      {"a|b", "a|x", "a|y", "a|" + fmt.Sprintf(conflict, "x|", "y|")},
		"our Windows ends":      {"a|b|c|", "A\r|b\r|c\r|", "a|b|C|", "A\r|b\r|C\r|"},
		"their Windows ends":    {"a|b|c|", "A|b|c|", "a\r|b\r|C\r|", "A|b|C|"},
		"markers on Windows":    {"a|", "x\r|", "y|", strings.ReplaceAll(fmt.Sprintf(conflict, "x|", "y|"), "|", "\r|")},
		"added at the same end": {"a|", "a|x|", "a|y|", "a|" + fmt.Sprintf(conflict, "x|", "y|")},
	} {
		text := func(lines string) []byte { return []byte(strings.ReplaceAll(lines, "|", "\n")) }
		got, clean := Merge(text(test.base), text(test.ours), text(test.theirs))
		if string(got) != string(text(test.want)) || clean == HasConflictMarks(got) {
			t.Errorf("%s: got %q, clean %v", name, got, clean)
		}
	}
}

func TestEditsToSeparateLinesAlwaysMerge(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		var base, ours, theirs, want strings.Builder
		for i := range random.IntN(20 + round*3) {
			line := fmt.Sprintf("line %d\n", i)
			edited := []string{"", "new " + line, line + "after " + line}[random.IntN(3)]
			mine, other, merged := line, line, line
			switch random.IntN(4) {
			case 0:
				mine, merged = edited, edited
			case 1:
				other, merged = edited, edited
			case 2:
				mine, other, merged = edited, edited, edited
			}
			for builder, text := range map[*strings.Builder]string{&base: line, &ours: mine, &theirs: other, &want: merged} {
				fmt.Fprintf(builder, "%skept %d\n", text, i)
			}
		}
		if got, clean := Merge([]byte(base.String()), []byte(ours.String()), []byte(theirs.String())); !clean || string(got) != want.String() {
			t.Fatalf("round %d: got\n%s\nwant\n%s", round, got, want.String())
		}
	}
}

func TestAMergeLosesNoNewLine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func(side string) (all []byte, added []string) {
		for i := range random.IntN(12) {
			line := fmt.Sprintln(random.IntN(3))
			if side != "" && random.IntN(4) == 0 {
				line = fmt.Sprintln(side, i)
				added = append(added, line)
			}
			all = append(all, line...)
		}
		return all, added
	}
	for range 2000 {
		base, _ := text("")
		ours, mine := text("ours")
		theirs, other := text("theirs")
		merged, _ := Merge(base, ours, theirs)
		for _, line := range append(mine, other...) {
			if strings.Count(string(merged), line) != 1 {
				t.Fatalf("%q, %q and %q gave %q", base, ours, theirs, merged)
			}
		}
	}
}
