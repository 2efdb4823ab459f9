package data

import (
	"testing"
	"unicode/utf8"
)

func FuzzAnyFileNameSurvivesAsText(f *testing.F) {
	for _, name := range []string{"caf\xe9.txt", `caf\xE9.txt`, `\x5C`, "\\\xe9", `a\b\x41`, "café \ufffd", "\xc3"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if text := escapeName(name); !utf8.ValidString(text) || unescapeName(text) != name {
			t.Errorf("%q became %q, and then %q", name, text, unescapeName(text))
		}
	})
}
