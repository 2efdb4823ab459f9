package terminal

import (
	"bytes"
	"io"
	"strings"
)

// Lines returns a writer that passes each whole line to each, without its line end. A very long line is passed in parts.
// Closing it passes on a last line that has no end.
func Lines(each func(line string)) io.WriteCloser { return &lineWriter{each: each} }

type lineWriter struct {
	each    func(string)
	pending []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	const longest = 64 << 10
	for part := range bytes.Lines(data) {
		w.pending = append(w.pending, part...)
		if bytes.HasSuffix(part, []byte("\n")) || len(w.pending) > longest {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) Close() error {
	if len(w.pending) > 0 {
		w.flush()
	}
	return nil
}

func (w *lineWriter) flush() {
	w.each(strings.TrimRight(string(w.pending), "\r\n"))
	w.pending = w.pending[:0]
}
