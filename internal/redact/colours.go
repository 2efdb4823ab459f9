package redact

import "bytes"

const escape = 0x1b

// colourFilter drops a terminal's control sequences from a stream. A highlighter, such as grep or a test runner's
// diff, puts them in the middle of a secret, which would be whole again once it was shown.
type colourFilter int

const (
	inText colourFilter = iota
	afterEscape
	inSequence
	// inCharset is within ESC ( B, with which tput ends a colour.
	inCharset
)

// appendText appends what is left of the stream's next part.
func (f *colourFilter) appendText(text, part []byte) []byte {
	if *f == inText && bytes.IndexByte(part, escape) < 0 {
		return append(text, part...)
	}
	for _, b := range part {
		switch {
		case *f == afterEscape && b == '[', *f == inSequence && ' ' <= b && b <= '?':
			*f = inSequence
			continue
		case *f == afterEscape && b == '(':
			*f = inCharset
			continue
		case *f == inSequence && '@' <= b && b <= '~', *f == inCharset && b == 'B':
			*f = inText
			continue
		case *f == afterEscape:
			text = append(text, escape)
		}
		if b == escape {
			*f = afterEscape
		} else {
			*f, text = inText, append(text, b)
		}
	}
	return text
}
