package codesync

import "bytes"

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
		return toUnix(content)
	}
	return content
}

func isScript(content []byte) bool { return bytes.HasPrefix(content, []byte("#!")) }

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }

// toUnix follows git in leaving alone anything with a NUL, or a CR that ends no line.
func toUnix(content []byte) []byte {
	returns := bytes.Count(content, []byte("\r"))
	if returns == 0 || returns != bytes.Count(content, []byte("\r\n")) || isBinary(content) {
		return content
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}

func toWindows(content []byte) []byte {
	if isBinary(content) {
		return content
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
}

// hasWindowsEnds goes by most of the lines.
func hasWindowsEnds(content []byte) bool {
	return 2*bytes.Count(content, []byte("\r\n")) > bytes.Count(content, []byte("\n"))
}
