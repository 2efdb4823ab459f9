package clip

import "testing"

func TestACutSplitsNoCharacterAndBrokenTextIsShownAsBroken(t *testing.T) {
	for _, c := range []struct {
		text       string
		size       int
		to, marked string
	}{
		{"", 0, "", ""},
		{"abc", 3, "abc", "abc"},
		{"abcd", 3, "abc", "abc…"},
		{"é", 1, "", "…"},
		{"a😀b", 4, "a", "a…"},
		{"a😀b", 5, "a😀", "a😀…"},
		{"caf\xe9 au lait", 7, "caf\ufffd au", "caf\ufffd au…"},
		{"se\xffcret", 20, "se\ufffdcret", "se\ufffdcret"},
		{"a\x80\x80\x80\x80\x80\x80", 6, "a\ufffd", "a\ufffd…"},
	} {
		if to, marked := To(c.text, c.size), Marked(c.text, c.size); to != c.to || marked != c.marked {
			t.Errorf("%q at %d: got %q and %q, want %q and %q", c.text, c.size, to, marked, c.to, c.marked)
		}
	}
}
