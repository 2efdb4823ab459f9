package terminal

import (
	"bytes"
	"io"
	"strings"
)

// Lines returns a writer that passes each whole line to each, without its line end. A very long line is passed in parts.
func Lines(each func(line string)) io.Writer { return &lineWriter{each: each} }

type lineWriter struct {
	each    func(string)
	pending []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	const longest = 64 << 10
	for part := range bytes.Lines(data) {
		w.pending = append(w.pending, part...)
		if bytes.HasSuffix(part, []byte("\n")) || len(w.pending) > longest {
			w.each(strings.TrimRight(string(w.pending), "\r\n"))
			w.pending = w.pending[:0]
		}
	}
	return len(data), nil
}
