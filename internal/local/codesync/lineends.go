package codesync

import (
	"bytes"

	"github.com/ghosty/ghosty/internal/textmerge"
)

// lineEnds says when a file's Windows line ends become Unix ones on the way to the server. The file itself never changes.
type lineEnds uint8

const (
	// convertScripts is for files that start with "#!", which Linux cannot run otherwise.
	convertScripts lineEnds = iota
	// convertText is for what git would convert too, so that a checkout's line ends are not taken for an edit.
	convertText
	convertNothing
)

func (l lineEnds) convert(content []byte) []byte {
	if l == convertText || l == convertScripts && isScript(content) {
		return textmerge.ToUnix(content)
	}
	return content
}

func isScript(content []byte) bool { return bytes.HasPrefix(content, []byte("#!")) }
