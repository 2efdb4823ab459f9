package data

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// A file's name is bytes, and JSON carries only UTF-8. So in operations any other byte is written as in \xE9,
// and a backslash that could be taken for the start of that as \x5C.
var escapedByte = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\x(5C|[89A-F][0-9A-F])`) })

func escapeName(name string) string {
	name = escapedByte().ReplaceAllString(name, `\x5Cx$1`)
	var text strings.Builder
	for name != "" {
		character, size := utf8.DecodeRuneInString(name)
		if character == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, `\x%02X`, name[0])
		} else {
			text.WriteRune(character)
		}
		name = name[size:]
	}
	return text.String()
}

func unescapeName(text string) string {
	return escapedByte().ReplaceAllStringFunc(text, func(escape string) string {
		value, _ := strconv.ParseUint(escape[2:], 16, 8)
		return string([]byte{byte(value)})
	})
}
