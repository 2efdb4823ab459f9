package terminal

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*[mK]") })

// Clean makes text harmless to print. Colour codes, which fill build logs, are dropped.
// Any other character that steers a terminal or reorders text becomes �. Line ends and tabs stay.
func Clean(text string) string {
	if strings.ContainsRune(text, '\x1b') {
		text = colourCode().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if steers(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// OneLine is Clean for a name or a table's cell, which must not start a line of its own.
func OneLine(text string) string {
	return strings.Join(strings.Fields(Clean(text)), " ")
}

func steers(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}
