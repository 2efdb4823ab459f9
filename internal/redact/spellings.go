package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

const (
	shortestValue = 4
	// shortestLine is higher, because the short lines of a key file are its punctuation.
	shortestLine = 6
	// shortestPassword is higher still, so that a URL whose password is a plain word does not hide that word everywhere.
	shortestPassword = 10
)

// spellings lists the texts that would give a value away.
func spellings(value string) []string {
	trimmed := strings.TrimSpace(value)
	if len(trimmed) < shortestValue {
		return nil
	}
	all := slices.Concat(escaped(trimmed), encoded(trimmed), encoded(value), dumped(trimmed))
	// A database's driver takes its URL apart, and shows the parts in its errors.
	if address, err := url.Parse(trimmed); err == nil {
		if password, _ := address.User.Password(); len(password) >= shortestPassword {
			all = append(all, escaped(password)...)
		}
	}
	if strings.Contains(trimmed, "\n") {
		for line := range strings.Lines(trimmed) {
			if line = strings.TrimSpace(line); len(line) >= shortestLine {
				all = append(all, escaped(line)...)
			}
		}
	}
	for i := range all {
		all[i] = strings.TrimSpace(all[i]) // White space before it could be taken for padding.
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(spelling string) bool { return len(spelling) < shortestValue })
}

// escaped spells a value as it stands in text, a URL, JSON, a printed object or a page.
func escaped(value string) []string {
	goJSON, _ := json.Marshal(value)
	goQuoted := strconv.Quote(value)
	nodeJSON := jsonEscape(value, false)
	inspected := strings.ReplaceAll(nodeJSON, `\"`, `"`)
	return []string{
		string(new(colourFilter).appendText(nil, []byte(value))),
		percentEncode(value, "-_.!~*'()", "%20"),            // Node's encodeURIComponent
		percentEncode(value, "-_.!~*'();/?:@&=+$,#", "%20"), // Node's encodeURI
		percentEncode(value, "-_.*", "+"),                   // Node's URLSearchParams
		percentEncode(value, "-_.~", "+"),                   // Go's QueryEscape, Python's quote_plus
		percentEncode(value, "-_.~$&+=:@", "%20"),           // Go's PathEscape
		percentEncode(value, "-_.~$&+,;=", "%20"),           // Go's UserPassword
		percentEncode(value, "-_.~/", "%20"),                // Python's quote
		percentEncode(value, "-_.~", "%20"),                 // Python's quote with nothing safe
		string(goJSON[1 : len(goJSON)-1]),
		nodeJSON,
		jsonEscape(value, true), // Python's json.dumps
		goQuoted[1 : len(goQuoted)-1],
		inspected,                                // Node's console.log of an object
		strings.ReplaceAll(inspected, `'`, `\'`), // Python's repr
		html.EscapeString(value),
		strings.ReplaceAll(html.EscapeString(value), "&#34;", "&quot;"),
	}
}

func percentEncode(value, safe, space string) string {
	var text strings.Builder
	for _, b := range []byte(value) {
		switch {
		case 'a' <= b && b <= 'z', 'A' <= b && b <= 'Z', '0' <= b && b <= '9', strings.IndexByte(safe, b) >= 0:
			text.WriteByte(b)
		case b == ' ':
			text.WriteString(space)
		default:
			fmt.Fprintf(&text, "%%%02X", b)
		}
	}
	return text.String()
}

func jsonEscape(value string, onlyASCII bool) string {
	const special, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	var text strings.Builder
	for _, r := range value {
		if i := strings.IndexRune(special, r); i >= 0 {
			text.WriteString(`\` + letters[i:i+1])
		} else if r < ' ' || onlyASCII && r > '~' {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&text, `\u%04x`, unit)
			}
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

// dumped spells a value's bytes one by one, as Node prints a Buffer or a Uint8Array or puts one in JSON, and as Go
// prints a slice and Python a list.
func dumped(value string) []string {
	// Node shows at most the first 100 bytes, which may end anywhere in the value.
	const shown = 100
	// longestKeyed keeps the longest spelling, at about ten bytes for one, from taking much memory.
	const longestKeyed = 4 << 10
	spaced, decimal := fmt.Sprintf("% x", value), strings.Trim(fmt.Sprint([]byte(value)), "[]")
	numbers := strings.Fields(decimal)
	all := []string{spaced, strings.ToUpper(spaced), decimal, strings.Join(numbers, ",")}
	for length := shortestLine; length <= min(len(value), shown); length++ {
		all = append(all, spaced[:3*length-1], strings.Join(numbers[:length], ","))
	}
	keyed := make([]string, min(len(numbers), longestKeyed))
	for i := range keyed {
		keyed[i] = fmt.Sprintf(`"%d":%s`, i, numbers[i])
	}
	return append(all, strings.Join(keyed, ","))
}

// encoded spells a value's bytes in hex and base64.
func encoded(value string) []string {
	lowerHex := hex.EncodeToString([]byte(value))
	all := []string{lowerHex, strings.ToUpper(lowerHex)}
	for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		// Inside longer data the value starts at any of three alignments, and the characters at its ends mix in its neighbours' bits.
		for shift := range 3 {
			padded := alphabet.EncodeToString(append(make([]byte, shift), value...))
			start, end := (shift*8+5)/6, (shift+len(value))*8/6
			all = append(all, padded[start:end], padded[start:], strings.TrimRight(padded[start:], "="))
		}
	}
	// The base64 program and Python's encodebytes wrap their lines.
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(value))), 76) {
		if len(line) >= shortestLine {
			all = append(all, string(line))
		}
	}
	return all
}
