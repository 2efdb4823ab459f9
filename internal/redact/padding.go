package redact

// longestPadding bounds how much of a stream is held back for white space.
const longestPadding = 64

// padding finds the white space after a comma, which matching passes over: a printed list is wrapped and aligned
// in too many ways to spell each. Its value is how much more of it may follow.
type padding int

// takes reports whether a text's next byte is padding.
func (p *padding) takes(b byte) bool {
	switch {
	case b == ',':
		*p = longestPadding
	case *p > 0 && (b == ' ' || b == '\n' || b == '\r' || b == '\t'):
		*p--
		return true
	default:
		*p = 0
	}
	return false
}

func unpadded(text string) string {
	var p padding
	kept := make([]byte, 0, len(text))
	for _, b := range []byte(text) {
		if !p.takes(b) {
			kept = append(kept, b)
		}
	}
	return string(kept)
}
