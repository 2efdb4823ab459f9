// Package wire carries Agent Client Protocol messages as lines on standard streams and as WebSocket messages.
// It finds where a message starts and ends and reads its JSON-RPC envelope, but never encodes it afresh.
package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
)

// MaxMessage is the size of the largest message that passes, in bytes.
const MaxMessage = 64 << 20

const bufferSize = 64 << 10

// ErrTooLarge reports a message of more than MaxMessage bytes.
var ErrTooLarge = errors.New("the message is larger than 64 MiB")

// LineReader reads lines of up to MaxMessage bytes.
type LineReader struct {
	source *bufio.Reader
	limit  int
}

// NewLineReader returns a LineReader on source.
func NewLineReader(source io.Reader) *LineReader {
	return NewFieldReader(source, 0)
}

// NewFieldReader returns a LineReader for lines that have a label of the given length before the message.
func NewFieldReader(source io.Reader, label int) *LineReader {
	return &LineReader{source: bufio.NewReaderSize(source, bufferSize), limit: MaxMessage + label}
}

// Next returns the next line, valid until the following call, without its line ending or byte-order mark.
// Of a line that is too long it returns the beginning with ErrTooLarge, and reading can go on.
func (r *LineReader) Next() ([]byte, error) {
	line, err := r.source.ReadSlice('\n')
	if err == bufio.ErrBufferFull {
		line, err = r.finish(line)
	}
	if err != nil && (err != io.EOF || len(line) == 0) {
		return nil, err
	}
	line = bytes.TrimRight(bytes.TrimPrefix(line, []byte("\uFEFF")), "\r\n")
	if len(line) > r.limit {
		return line, ErrTooLarge
	}
	return line, nil
}

// finish reads to the end of a line that outgrew the buffer, and keeps only as much as shows it is too long.
func (r *LineReader) finish(start []byte) ([]byte, error) {
	pieces := [][]byte{bytes.Clone(start)}
	size := len(start)
	for {
		piece, err := r.source.ReadSlice('\n')
		if size <= r.limit+bufferSize {
			pieces = append(pieces, bytes.Clone(piece))
			size += len(piece)
		}
		if err != bufio.ErrBufferFull {
			return bytes.Join(pieces, nil), err
		}
	}
}

// LineWriter buffers messages as lines. It is safe for concurrent use, and lines never interleave.
type LineWriter struct {
	mu     sync.Mutex
	buffer *bufio.Writer
	err    error
}

// NewLineWriter returns a LineWriter on destination.
func NewLineWriter(destination io.Writer) *LineWriter {
	return &LineWriter{buffer: bufio.NewWriterSize(destination, bufferSize)}
}

// WriteLine adds one line. It blocks while the destination is full.
func (w *LineWriter) WriteLine(message []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	if _, err := w.buffer.Write(message); err != nil {
		return err
	}
	return w.buffer.WriteByte('\n')
}

// Flush writes out every line added so far.
func (w *LineWriter) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.buffer.Flush()
}

// Close flushes and refuses further lines, so that the process can exit without cutting one short.
func (w *LineWriter) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = io.ErrClosedPipe
	return w.buffer.Flush()
}
