package proctree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"sync"
	"time"
)

// A daemon that left the tree may hold a pipe, and write to it, for ever. What the command itself wrote is in the pipe
// when it ends, so from then on a pipe is read for at most lastReadTime, and for no more than it can hold.
const (
	lastReadTime = time.Second
	largestPipe  = 1 << 20
)

// Pipes connects a child's standard streams to a reader and writers.
//
// Unlike those of exec.Cmd, they never wait for a reader that has nothing to say,
// and never hand the child one of this program's own files.
type Pipes struct {
	// Stdin, Stdout and Stderr are the child's ends.
	Stdin, Stdout, Stderr *os.File

	source  io.Reader
	input   *os.File
	outputs []*output
	copying sync.WaitGroup
}

type output struct {
	pipe *os.File
	to   io.Writer
}

// NewPipes makes the pipes. A nil stream is connected to nothing. If stdout and stderr are the same
// writer they share a pipe, and so keep their order.
func NewPipes(stdin io.Reader, stdout, stderr io.Writer) (*Pipes, error) {
	p := &Pipes{source: stdin}
	var inErr, outErr, errErr error
	p.Stdin, p.input, inErr = os.Pipe()
	p.Stdout, outErr = p.addOutput(stdout)
	p.Stderr = p.Stdout
	if !SameWriter(stdout, stderr) {
		p.Stderr, errErr = p.addOutput(stderr)
	}
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		p.Close()
		return nil, fmt.Errorf("make pipes: %w", err)
	}
	return p, nil
}

// SameWriter reports whether two streams go to one place.
func SameWriter(a, b io.Writer) bool {
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}

func (p *Pipes) addOutput(to io.Writer) (*os.File, error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if to == nil {
		to = io.Discard
	}
	p.outputs = append(p.outputs, &output{pipe: ours, to: to})
	return theirs, nil
}

// Start begins copying. Call it once the child has started.
func (p *Pipes) Start() {
	p.closeChildEnds()
	go func() {
		if p.source != nil {
			io.Copy(p.input, p.source)
		}
		p.input.Close()
	}()
	for _, out := range p.outputs {
		p.copying.Go(out.copy)
	}
}

// Wait returns once all output is written. Call it once the child has ended.
func (p *Pipes) Wait() {
	for _, out := range p.outputs {
		out.pipe.SetReadDeadline(time.Now()) // This tells copy.
	}
	p.copying.Wait()
	p.Close()
}

// Close releases pipes that were never started.
func (p *Pipes) Close() {
	p.closeChildEnds()
	p.input.Close()
	for _, out := range p.outputs {
		out.pipe.Close()
	}
}

func (p *Pipes) closeChildEnds() {
	p.Stdin.Close()
	p.Stdout.Close()
	p.Stderr.Close()
}

func (o *output) copy() {
	if _, err := io.Copy(o, o.pipe); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	// The rest is read before any is written, so that a slow writer loses none of it.
	o.pipe.SetReadDeadline(time.Now().Add(lastReadTime))
	if rest, _ := io.ReadAll(io.LimitReader(o.pipe, largestPipe)); len(rest) > 0 {
		o.Write(rest)
	}
}

// Write never fails, since a writer that does must not block the child.
func (o *output) Write(p []byte) (int, error) {
	if _, err := o.to.Write(p); err != nil {
		o.to = io.Discard
	}
	return len(p), nil
}
