package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// Status says what a long command is doing now, until the next call. An empty text ends it.
// On a terminal it is one line that moves, under whatever else is printed. Elsewhere each text is a plain line.
func (t *Terminal) Status(text string) {
	fd, live := descriptor(t.Err)
	if t.JSON || !live || os.Getenv("TERM") == "dumb" {
		if text != "" {
			t.Notef("%s…", text)
		}
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spinner.erase()
	if text == "" {
		t.spinner = nil
		return
	}
	if t.spinner == nil {
		t.spinner = &spinner{screen: t.Err, fd: fd, started: time.Now()}
		go t.animate(t.spinner)
	}
	t.spinner.text = OneLine(text)
	t.spinner.draw()
}

const frameTime = 100 * time.Millisecond

func (t *Terminal) animate(s *spinner) {
	for range time.Tick(frameTime) {
		t.mu.Lock()
		current := t.spinner == s
		if current {
			s.erase()
			s.draw()
		}
		t.mu.Unlock()
		if !current {
			return
		}
	}
}

// spinner draws the status line with carriage returns alone, which every console understands. A nil one draws nothing.
type spinner struct {
	screen  io.Writer
	fd      int
	text    string
	started time.Time
	drawn   int
}

func (s *spinner) draw() {
	if s == nil {
		return
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	elapsed := time.Since(s.started)
	frame := frames[int(elapsed/frameTime)%len(frames)]
	line := []rune(fmt.Sprintf("%c %s (%s)", frame, s.text, elapsed.Truncate(time.Second)))
	if width, _, err := term.GetSize(s.fd); err == nil && width > 0 {
		line = line[:min(len(line), width-1)] // A line that wraps cannot be erased.
	}
	io.WriteString(s.screen, string(line))
	s.drawn = len(line)
}

func (s *spinner) erase() {
	if s != nil && s.drawn > 0 {
		io.WriteString(s.screen, "\r"+strings.Repeat(" ", s.drawn)+"\r")
		s.drawn = 0
	}
}
