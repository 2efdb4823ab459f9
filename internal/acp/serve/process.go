package serve

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// stopWait is how long an agent has to exit: once after its input closes, and once more after it is asked to.
const stopWait = 2 * time.Second

// Tree is a running command together with the processes it started.
type Tree interface {
	Pid() int
	// Done is closed once all have ended and their output is written.
	Done() <-chan struct{}
	// Wait waits for Done and returns the command's exit status.
	Wait() int
	// Stop asks all to end, kills those left after the grace period, and waits for Done.
	Stop(grace time.Duration)
}

// StartProcess runs command as an Agent, on its standard input and output, by way of start.
func StartProcess[T Tree](command *exec.Cmd, start func(*exec.Cmd) (T, error)) (Agent, error) {
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	command.Stdin, command.Stdout = stdin, stdout
	tree, err := start(command)
	if err != nil {
		return nil, fmt.Errorf("the agent did not start: %w", err)
	}
	go func() {
		if status := tree.Wait(); status != 0 {
			stdout.CloseWithError(fmt.Errorf("the agent exited with status %d", status))
		}
		stdout.Close()
		stdin.Close()
	}()
	return &process{Reader: output, Writer: input, input: input, output: output, tree: tree}, nil
}

type process struct {
	io.Reader
	io.Writer
	input, output io.Closer
	tree          Tree
}

func (p *process) Close() error {
	var descendants []*os.Process
	select {
	case <-p.tree.Done(): // its id may belong to a stranger by now
	default:
		descendants = descendantsOf(p.tree.Pid())
	}
	p.input.Close()
	p.output.Close()
	select {
	case <-p.tree.Done():
	case <-time.After(stopWait):
	}
	// A descendant that goes on writing to the agent's output would keep Stop waiting, so it cannot come after.
	killAll := func() {
		for _, descendant := range descendants {
			_ = descendant.Kill() // most have ended by now
		}
	}
	defer time.AfterFunc(stopWait, killAll).Stop()
	p.tree.Stop(stopWait)
	killAll()
	return nil
}
