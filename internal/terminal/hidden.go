package terminal

import (
	"bufio"
	"context"
	"io"
	"strings"
	"time"
)

// pasteGap is longer than the pause within a paste, and shorter than a person notices after Enter.
const pasteGap = 150 * time.Millisecond

// readHidden reads keys from a terminal in raw mode, up to an Enter that nothing follows.
// It goes on reading input afterwards, so it must be a command's last prompt.
func readHidden(input io.Reader) (string, error) {
	const ctrlC, ctrlD, ctrlU, rubout = 3, 4, 21, 127
	keys := make(chan rune)
	go func() {
		defer close(keys)
		for reader := bufio.NewReader(input); ; {
			key, _, err := reader.ReadRune()
			if err != nil {
				return
			}
			keys <- key
		}
	}()

	var typed []rune
	var entered <-chan time.Time
	for {
		select {
		case <-entered:
			return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(typed)), nil
		case key, open := <-keys:
			if !open || key == ctrlC || key == ctrlD {
				return "", context.Canceled
			}
			entered = nil
			switch key {
			case '\b', rubout:
				typed = typed[:max(0, len(typed)-1)]
			case ctrlU:
				typed = nil
			case '\r', '\n':
				entered = time.After(pasteGap)
				fallthrough
			default:
				typed = append(typed, key)
			}
		}
	}
}
