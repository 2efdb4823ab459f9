// Package proctree runs a command on any operating system and ends it together with everything it started.
package proctree

import (
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// Tree is a running command and its descendants. They end when the command does, and when this program dies.
//
// On Unix a tree is a process group, so a descendant that starts a group of its own leaves it,
// and none can read from the terminal.
type Tree struct {
	cmd   *exec.Cmd
	group *group

	stop     sync.Once
	stopping chan struct{}
	kill     sync.Once
	killed   chan struct{}

	done chan struct{}
	code int
}

// Start starts a command made by Shell or exec.Command. The caller must not call its Wait.
func Start(cmd *exec.Cmd) (*Tree, error) {
	pipes, err := NewPipes(cmd.Stdin, cmd.Stdout, cmd.Stderr)
	if err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = pipes.Stdin, pipes.Stdout, pipes.Stderr
	group, err := startGroup(cmd)
	if err != nil {
		pipes.Close()
		return nil, fmt.Errorf("start %s: %w", cmd.Path, err)
	}
	pipes.Start()

	tree := &Tree{
		cmd:      cmd,
		group:    group,
		stopping: make(chan struct{}),
		killed:   make(chan struct{}),
		done:     make(chan struct{}),
	}
	go tree.supervise(pipes)
	return tree, nil
}

func (t *Tree) supervise(pipes *Pipes) {
	defer close(t.done)
	t.code = ExitCode(t.cmd.Wait())
	select {
	case <-t.stopping:
		// A shell dies at the first signal, while the program behind it is still owed its grace period.
		t.awaitDescendants()
	default:
	}
	t.killAll()
	t.group.close()
	pipes.Wait()
}

func (t *Tree) awaitDescendants() {
	for t.group.alive() {
		select {
		case <-t.killed:
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (t *Tree) killAll() {
	t.kill.Do(func() {
		t.group.kill()
		close(t.killed)
	})
}

// Pid is the command's process id, which on Unix is also its group's.
func (t *Tree) Pid() int { return t.cmd.Process.Pid }

// Done is closed once the whole tree has ended and its output is written.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Wait waits for Done and returns the command's exit status, or 128 plus the signal that ended it.
func (t *Tree) Wait() int {
	<-t.done
	return t.code
}

// Stop asks every process to end, kills those left after the grace period, and waits for Done.
func (t *Tree) Stop(grace time.Duration) {
	select {
	case <-t.killed:
	default:
		if grace > 0 {
			t.stop.Do(func() {
				close(t.stopping)
				t.group.terminate()
			})
		}
	}
	select {
	case <-t.done:
	case <-time.After(grace):
		t.killAll()
		<-t.done
	}
}

// ExitCode turns the result of exec.Cmd.Wait into a status as a shell reports it.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return 1
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return exit.ExitCode()
}
