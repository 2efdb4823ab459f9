// Package redact removes secret values from text, in the spellings that programs commonly give them.
//
// It guards against accidents. An app that means to leak its own secret can always invent another spelling.
package redact

import (
	"io"
	"slices"
	"strings"
	"sync"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Redactor is safe for concurrent use. A nil one changes nothing.
type Redactor struct {
	matcher *matcher
}

// New returns a redactor for some secret values. One shorter than four bytes is left alone: hiding it would
// shred ordinary text, and the gaps would give it away.
func New(values []string) *Redactor {
	var patterns []string
	for _, value := range values {
		for _, spelling := range spellings(value) {
			patterns = append(patterns, unpadded(spelling))
		}
	}
	if len(patterns) == 0 {
		return &Redactor{}
	}
	return &Redactor{newMatcher(patterns)}
}

// String redacts a whole text.
func (r *Redactor) String(text string) string {
	if r == nil || r.matcher == nil {
		return text
	}
	var redacted strings.Builder
	w := r.Writer(&redacted)
	io.WriteString(w, text)
	w.Close()
	return redacted.String()
}

// Writer redacts a stream, however it is split into writes. It holds back only bytes that may yet turn out to
// start a secret. Close writes those, and leaves out open. If there are secrets, colour codes are dropped.
func (r *Redactor) Writer(out io.Writer) io.WriteCloser {
	if r == nil || r.matcher == nil {
		return unchanged{out}
	}
	return &writer{matcher: r.matcher, out: out}
}

// ExactWriter is Writer for data of any kind: it changes nothing but the secrets.
func (r *Redactor) ExactWriter(out io.Writer) io.WriteCloser {
	w := r.Writer(out)
	if filtering, ok := w.(*writer); ok {
		filtering.exact = true
	}
	return w
}

type unchanged struct{ io.Writer }

func (unchanged) Close() error { return nil }

// span is a run of the stream, by its offsets.
type span struct{ start, end int64 }

type writer struct {
	matcher *matcher
	out     io.Writer
	exact   bool

	mu      sync.Mutex
	colours colourFilter
	padding padding
	state   int32
	// read counts the bytes that the matcher has had, and skipped has that count for each byte of padding in held.
	read    int64
	skipped []int64
	// held is the stream from the offset released on.
	held     []byte
	released int64
	// secrets are in order and do not overlap. The first starts before released if its mask is already written.
	secrets []span
	ready   []byte
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	end := w.released + int64(len(w.held))
	known := len(w.held)
	if w.exact {
		w.held = append(w.held, p...)
	} else {
		w.held = w.colours.appendText(w.held, p)
	}
	for rest := w.held[known:]; len(rest) > 0; {
		if plain := w.plainIn(rest); plain > 0 {
			rest, end, w.read = rest[plain:], end+int64(plain), w.read+int64(plain)
			continue
		}
		b := rest[0]
		rest, end = rest[1:], end+1
		if w.padding.takes(b) {
			w.skipped = append(w.skipped, w.read)
			continue
		}
		w.read++
		w.state = w.matcher.step(w.state, b)
		if length := w.matcher.nodes[w.state].match; length > 0 {
			w.hide(span{w.startOf(length, end), end})
		}
	}
	depth := w.matcher.nodes[w.state].depth
	w.skipped = w.skipped[len(w.skipped)-w.paddingIn(depth):]
	if err := w.release(w.startOf(depth, end)); err != nil {
		return 0, err
	}
	return len(p), nil
}

// plainIn counts the bytes at the start of a text that leave the writer's state as it is. Most do.
func (w *writer) plainIn(text []byte) int {
	if w.state != root || w.padding > 0 {
		return 0
	}
	first := &w.matcher.first
	for i, b := range text {
		if first[b] != root || b == ',' {
			return i
		}
	}
	return len(text)
}

// startOf returns the offset of the matcher's last few bytes, in a stream that has been read up to end.
func (w *writer) startOf(length int32, end int64) int64 {
	return end - int64(length) - int64(w.paddingIn(length))
}

// paddingIn counts the bytes that were skipped among and after the matcher's last few.
func (w *writer) paddingIn(length int32) int {
	before, _ := slices.BinarySearch(w.skipped, w.read-int64(length)+1)
	return len(w.skipped) - before
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state = root
	return w.release(w.released + int64(len(w.held)))
}

// hide adds a secret, joined with those it overlaps.
func (w *writer) hide(secret span) {
	for last := len(w.secrets) - 1; last >= 0 && w.secrets[last].end > secret.start; last-- {
		secret.start = min(secret.start, w.secrets[last].start)
		w.secrets = w.secrets[:last]
	}
	w.secrets = append(w.secrets, secret)
}

// release writes the stream up to an offset before which no later match can start.
func (w *writer) release(limit int64) error {
	w.ready = w.ready[:0]
	buffer := w.held
	for len(w.secrets) > 0 && w.secrets[0].start < limit {
		secret := w.secrets[0]
		if secret.start >= w.released {
			w.ready = append(w.ready, w.take(secret.start)...)
			w.ready = append(w.ready, Mask...)
		}
		w.take(min(secret.end, limit))
		if secret.end > limit {
			break
		}
		w.secrets = w.secrets[1:]
	}
	w.ready = append(w.ready, w.take(limit)...)
	w.held = buffer[:copy(buffer, w.held)]
	if len(w.ready) == 0 {
		return nil
	}
	_, err := w.out.Write(w.ready)
	return err
}

// take removes the held bytes that come before an offset.
func (w *writer) take(offset int64) []byte {
	taken := w.held[:offset-w.released]
	w.held, w.released = w.held[len(taken):], offset
	return taken
}

// Finds reports whether a text holds a secret.
func (r *Redactor) Finds(text string) bool {
	// Colour codes are dropped whether or not there is one.
	text = strings.ReplaceAll(text, "\x1b", " ")
	return r.String(text) != text
}
