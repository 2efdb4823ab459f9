package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/term"
)

// CanPrompt reports whether a person is there to answer: input and errors are a terminal, and --json is off.
func (t *Terminal) CanPrompt() bool {
	_, shown := descriptor(t.Err)
	return t.Typed() && shown && !t.JSON
}

// Typed reports whether input comes from a keyboard, and not from a pipe or a file.
func (t *Terminal) Typed() bool {
	_, typed := descriptor(t.In)
	return typed
}

// Ask returns a person's answer to a question, without the space around it. Check CanPrompt first.
func (t *Terminal) Ask(ctx context.Context, question string) (string, error) {
	t.Status("")
	t.write(t.Err, Clean(question)+" ")
	answer, err := await(ctx, func() (string, error) { return bufio.NewReader(t.In).ReadString('\n') })
	if err != nil {
		t.write(t.Err, "\n")
	}
	return strings.TrimSpace(answer), err
}

// AskHidden is Ask for a secret: the answer is not shown, and comes back exactly as it was typed or pasted.
// Enter ends it, unless more of a paste follows, so a key of several lines arrives whole and none of it reaches the shell.
func (t *Terminal) AskHidden(ctx context.Context, question string) (string, error) {
	t.Status("")
	fd, _ := descriptor(t.In)
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", fmt.Errorf("hide typing: %w", err)
	}
	defer t.write(t.Err, "\n")
	defer term.Restore(fd, before)
	t.write(t.Err, Clean(question)+" ")
	return await(ctx, func() (string, error) { return readHidden(t.In) })
}

// ReadAll returns what was piped to the command, up to limit bytes and one more, so that the caller can tell it was too long.
func (t *Terminal) ReadAll(ctx context.Context, limit int64) (string, error) {
	return await(ctx, func() (string, error) {
		data, err := io.ReadAll(io.LimitReader(t.In, limit+1))
		return string(data), err
	})
}

// await runs a read that cannot be interrupted, and stops waiting for it when ctx ends.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	var (
		text string
		err  error
		done = make(chan struct{})
	)
	go func() {
		text, err = read()
		close(done)
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case <-done:
	}
	if errors.Is(err, io.EOF) {
		return "", context.Canceled
	}
	return text, err
}
