package logs

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"sync"
	"unicode"
)

const (
	// maxLine bounds a line's text. The rest of a longer line is dropped.
	maxLine       = 8 << 10
	cutMark       = " … [line cut]"
	maxStoredLine = int64(textStart + maxLine + len(cutMark) + 1)
	// maxBatch bounds how far one write takes a segment past its size.
	maxBatch = 64 << 10
)

// Writer adds lines to a stream. It never fails. Lines of several writers interleave whole, and Close stores
// a last line that has no newline.
func (s *Store) Writer(stream Stream) io.WriteCloser {
	return &writer{store: s, stream: stream, journal: s.acquire(stream)}
}

type writer struct {
	store  *Store
	stream Stream

	mu sync.Mutex
	// journal is nil once the writer is closed.
	journal *journal
	line    []byte
	cut     bool
	// returned is set after a carriage return that ended a line, so that CRLF ends only one.
	returned bool
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.journal == nil {
		return len(p), nil
	}
	for batch := range slices.Chunk(p, maxBatch) {
		w.keep(w.split(batch))
	}
	return len(p), nil
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.journal == nil {
		return nil
	}
	if len(w.line) > 0 {
		w.keep(w.endLine(nil))
	}
	w.store.release(w.stream, w.journal)
	w.journal = nil
	return nil
}

// split returns the lines that output completes. A carriage return ends one too, as a progress bar uses it.
func (w *writer) split(output []byte) []byte {
	lines := make([]byte, 0, len(w.line)+len(output))
	for line := range bytes.Lines(output) {
		for piece := range bytes.SplitAfterSeq(line, []byte{'\r'}) {
			text := bytes.TrimRight(piece, "\r\n")
			if w.extendLine(text); len(text) == len(piece) {
				continue
			}
			if newline := piece[len(text)] == '\n'; len(w.line) > 0 || newline && !w.returned {
				lines = w.endLine(lines)
				w.returned = !newline
			} else if newline {
				w.returned = false
			}
		}
	}
	return lines
}

func (w *writer) extendLine(text []byte) {
	if room := maxLine - len(w.line); len(text) > room {
		text, w.cut = text[:room], true
	}
	w.line = append(w.line, text...)
}

func (w *writer) endLine(lines []byte) []byte {
	lines = append(lines, plain(w.line)...)
	if w.cut {
		lines = append(lines, cutMark...)
	}
	w.line, w.cut = w.line[:0], false
	return append(lines, '\n')
}

func (w *writer) keep(lines []byte) {
	if len(lines) == 0 {
		return
	}
	w.journal.append(lines)
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	w.store.wake(w.stream)
}

// terminalEscape matches a control sequence, a string such as a title or a link, and a short escape.
var terminalEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(\x07|\x1b\\)|[ -/]*[0-~])`)
})

// plain drops whatever a terminal would act on rather than show, and bytes that are not UTF-8.
func plain(line []byte) []byte {
	if !slices.ContainsFunc(line, func(b byte) bool { return b < ' ' || b > '~' }) {
		return line
	}
	line = terminalEscape().ReplaceAll(bytes.ToValidUTF8(line, nil), nil)
	return bytes.Map(func(r rune) rune {
		if r != '\t' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, line)
}
