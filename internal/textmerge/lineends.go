package textmerge

import "bytes"

func IsBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }

// ToUnix follows git in leaving alone anything with a NUL, or a CR that ends no line.
func ToUnix(content []byte) []byte {
	returns := bytes.Count(content, []byte("\r"))
	if returns == 0 || returns != bytes.Count(content, []byte("\r\n")) || IsBinary(content) {
		return content
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}

func ToWindows(content []byte) []byte {
	if IsBinary(content) {
		return content
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
}

// HasWindowsEnds goes by most of the lines.
func HasWindowsEnds(content []byte) bool {
	return 2*bytes.Count(content, []byte("\r\n")) > bytes.Count(content, []byte("\n"))
}
