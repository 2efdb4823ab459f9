package pages

import (
	"slices"
	"strings"
)

// sourceMap is a source map of version 3. It is read here because go-sourcemap finds nothing in Turbopack's,
// and holds every mapping in memory where a few are wanted.
type sourceMap struct {
	Sources  []string
	Mappings string
	Sections []struct {
		Offset struct{ Line, Column int }
		Map    sourceMap
	}
}

// find returns the source and line that a place in the built script came from, or "". All of them count from 0.
func (m *sourceMap) find(line, column int) (source string, sourceLine int) {
	for _, section := range slices.Backward(m.Sections) {
		if start := section.Offset; start.Line < line {
			return section.Map.find(line-start.Line, column)
		} else if start.Line == line && start.Column <= column {
			return section.Map.find(0, column-start.Column)
		}
	}
	// Each segment adds to the built column, which starts afresh on each line, the source's index and the source's line.
	var index, number int
	for segments := range strings.SplitSeq(m.Mappings, ";") {
		at := 0
		for segment := range strings.SplitSeq(segments, ",") {
			fields, count := decodeSegment(segment)
			if at += fields[0]; line == 0 && at > column {
				break
			}
			index, number, source = index+fields[1], number+fields[2], ""
			if line == 0 && count >= 4 && index >= 0 && index < len(m.Sources) {
				source, sourceLine = m.Sources[index], number
			}
		}
		if line--; line < 0 {
			break
		}
	}
	return source, sourceLine
}

// decodeSegment reads up to five numbers in base 64 VLQ.
func decodeSegment(segment string) (fields [5]int, count int) {
	const digits, more = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 32
	value, shift := 0, 0
	for i := 0; i < len(segment) && count < len(fields); i++ {
		digit := strings.IndexByte(digits, segment[i])
		value, shift = value|digit&(more-1)<<shift, shift+5
		if digit&more == 0 {
			if fields[count] = value >> 1; value&1 == 1 {
				fields[count] = -fields[count]
			}
			value, shift, count = 0, 0, count+1
		}
	}
	return fields, count
}
