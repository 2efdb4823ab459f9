package logs

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"sort"
	"time"
)

// blockSize is how much is read at once. It holds many of the longest lines and fits in a processor's cache.
const blockSize = 128 << 10

// line is a stored line, newline included, at its offset in the stream. Its bytes last until the next is read.
type line struct {
	offset int64
	stored []byte
}

func (l line) end() int64 { return l.offset + int64(len(l.stored)) }

// scanner reads the lines of a snapshot that contain some text. It stops at its first error.
type scanner struct {
	ctx      context.Context
	segments []segment
	err      error

	matchCase bool
	// Unless its case must match, wanted is in lower case and sketch is its outline.
	wanted, sketch []byte
	block, outline []byte
}

func newScanner(ctx context.Context, segments []segment, query Query) *scanner {
	wanted := []byte(query.Grep)
	if query.MatchCase || len(wanted) == 0 {
		return &scanner{ctx: ctx, segments: segments, matchCase: true, wanted: wanted, sketch: wanted}
	}
	wanted = bytes.ToLower(wanted)
	return &scanner{ctx: ctx, segments: segments, wanted: wanted, sketch: outline(nil, wanted)}
}

// forward yields the lines from an offset on.
func (s *scanner) forward(from int64) iter.Seq[line] {
	return func(yield func(line) bool) {
		for _, segment := range s.segments {
			for at := max(from, segment.start); at < segment.end; {
				block := s.read(segment, at, min(at+blockSize, segment.end))
				block = block[:bytes.LastIndexByte(block, '\n')+1]
				if len(block) == 0 {
					break
				}
				for _, found := range s.search(block, at) {
					if !yield(found) {
						return
					}
				}
				at += int64(len(block))
			}
		}
	}
}

// backward yields the lines between two offsets, the latest first.
func (s *scanner) backward(from, to int64) iter.Seq[line] {
	return func(yield func(line) bool) {
		for _, segment := range slices.Backward(s.segments) {
			floor := max(from, segment.start)
			for end := min(to, segment.end); end > floor; {
				at := max(end-blockSize, floor)
				block := s.read(segment, at, end)
				if at > floor {
					_, block, _ = bytes.Cut(block, []byte{'\n'})
				}
				if len(block) == 0 {
					break
				}
				end -= int64(len(block))
				for _, found := range slices.Backward(s.search(block, end)) {
					if !yield(found) {
						return
					}
				}
			}
		}
	}
}

// seek returns the offset of the first line stored at or after a time, or the end.
func (s *scanner) seek(since time.Time) int64 {
	stamp := since.UTC().Format(timeLayout)
	var found int64
	for _, segment := range slices.Backward(s.segments) {
		within := sort.Search(int(segment.end-segment.start), func(i int) bool {
			next := s.lineFrom(segment, segment.start+int64(i))
			return len(next.stored) < textStart || string(next.stored[:len(timeLayout)]) >= stamp
		})
		found = s.lineFrom(segment, segment.start+int64(within)).offset
		if within > 0 {
			break
		}
	}
	return found
}

// lineFrom returns the beginning of the first line that starts at or after an offset.
func (s *scanner) lineFrom(segment segment, offset int64) line {
	at := max(offset-1, segment.start)
	block := s.read(segment, at, min(offset+maxStoredLine+int64(textStart), segment.end))
	if at == offset {
		return line{offset, block}
	}
	_, rest, _ := bytes.Cut(block, []byte{'\n'})
	return line{at + int64(len(block)-len(rest)), rest}
}

func (s *scanner) read(segment segment, from, to int64) []byte {
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	if s.err != nil {
		return nil
	}
	s.block = slices.Grow(s.block[:0], int(to-from))
	var block []byte
	if block, s.err = segment.read(s.block[:to-from], from); s.err != nil {
		return nil
	}
	return block
}

// search returns the wanted lines of a block. Putting all of it in lower case would take most of the time,
// so only the lines whose outline matches are.
func (s *scanner) search(block []byte, offset int64) []line {
	var found []line
	searched, fold := block, func(text []byte) []byte { return text }
	if !s.matchCase {
		s.outline = outline(s.outline, block)
		searched, fold = s.outline, bytes.ToLower
	}
	for at := 0; at < len(block); {
		hit := bytes.Index(searched[at:], s.sketch)
		if hit < 0 {
			break
		}
		start := bytes.LastIndexByte(block[:at+hit], '\n') + 1
		length := bytes.IndexByte(block[start:], '\n') + 1
		if length == 0 {
			break
		}
		at = start + length
		if length > textStart && bytes.Contains(fold(block[start+textStart:at-1]), s.wanted) {
			found = append(found, line{offset + int64(start), block[start:at]})
		}
	}
	return found
}

// outline copies text so that its letter case no longer shows, eight bytes at a time:
// ASCII gets the lower-case bit, and every other byte becomes 0xFF.
func outline(buffer, text []byte) []byte {
	const each = 0x0101010101010101
	buffer = append(append(buffer[:0], text...), make([]byte, 7)...)
	for rest := buffer; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		binary.LittleEndian.PutUint64(rest, word|0x20*each|(word>>7&each)*0xFF)
	}
	return buffer[:len(text)]
}
