// Package terminal is how every ghosty command talks to whoever runs it: text, tables and live progress for a person,
// JSON lines for a script, and one exit status for each kind of failure.
//
// Everything printed passes through Clean, so text from users and apps cannot steer the terminal.
package terminal

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// Terminal is a command's input and output. Its methods may be called from several goroutines.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
	// JSON is the --json flag: Out then carries events and a result, one JSON object a line, and nothing else.
	JSON bool

	mu      sync.Mutex
	spinner *spinner
}

// System returns the terminal of this process.
func System() *Terminal {
	return &Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
}

// Printf prints a line for a person, and nothing under --json.
func (t *Terminal) Printf(format string, args ...any) {
	if !t.JSON {
		t.write(t.Out, Clean(fmt.Sprintf(format, args...))+"\n")
	}
}

// Notef prints a remark on the error stream, where it stays out of a pipe's way, and nothing under --json.
func (t *Terminal) Notef(format string, args ...any) {
	if !t.JSON {
		t.write(t.Err, Clean(fmt.Sprintf(format, args...))+"\n")
	}
}

// Event reports a step on the way to the result: {"event":name,…fields} under --json, and otherwise text, if there is any.
// Fields is a struct or a map, or nil.
func (t *Terminal) Event(name string, fields any, text string) {
	if t.JSON {
		t.write(t.Out, string(prepend("event", name, fields))+"\n")
	} else if text != "" {
		t.Printf("%s", text)
	}
}

// Result ends a command that worked: it prints {"ok":true,…result} under --json, and otherwise calls show.
func (t *Terminal) Result(result any, show func()) {
	t.Status("")
	if t.JSON {
		t.write(t.Out, string(Success(result))+"\n")
	} else {
		show()
	}
}

// write prints text above the status line.
func (t *Terminal) write(stream io.Writer, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spinner.erase()
	io.WriteString(stream, text)
	t.spinner.draw()
}

// descriptor returns the file descriptor of a stream that is a terminal.
func descriptor(stream any) (int, bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	fd := int(file.Fd())
	return fd, term.IsTerminal(fd)
}
