package serve

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

const (
	// stopWait is how long an agent has to exit: once after its input closes, and once more after it is asked to.
	stopWait = 2 * time.Second
	// strayWait is how long to wait for more output from an agent that has exited, if a stray child holds its pipe.
	strayWait = time.Second
)

// StartProcess runs command as an Agent, on its standard input and output.
// When the agent exits or is closed, the processes it started end with it.
func StartProcess(command *exec.Cmd) (Agent, error) {
	// The pipe from StdoutPipe would close at the exit, with the agent's last messages still in it.
	output, agentOutput, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("start the agent: %w", err)
	}
	defer agentOutput.Close()
	command.Stdout = agentOutput
	command.WaitDelay = strayWait
	p := &process{output: output, exited: make(chan struct{})}
	if p.input, err = command.StdinPipe(); err == nil {
		p.family, err = startFamily(command)
	}
	if err != nil {
		output.Close()
		return nil, fmt.Errorf("start the agent: %w", err)
	}
	go func() {
		if err := command.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			p.failure = err
		}
		p.family.kill()
		_ = output.SetReadDeadline(time.Now().Add(strayWait))
		close(p.exited)
	}()
	return p, nil
}

type process struct {
	input   io.WriteCloser
	output  *os.File
	family  *family
	exited  chan struct{}
	failure error // set before exited closes
}

func (p *process) Write(data []byte) (int, error) {
	return p.input.Write(data)
}

func (p *process) Read(buffer []byte) (int, error) {
	select {
	case <-p.exited:
		_ = p.output.SetReadDeadline(time.Now().Add(strayWait))
	default:
	}
	n, err := p.output.Read(buffer)
	if err == nil {
		return n, nil
	}
	if p.exitsWithin(stopWait) && p.failure != nil {
		return n, fmt.Errorf("the agent failed: %w", p.failure)
	}
	return n, io.EOF
}

func (p *process) Close() error {
	defer p.output.Close()
	descendants := p.family.descendants()
	p.input.Close()
	if !p.exitsWithin(stopWait) {
		p.family.terminate()
		if !p.exitsWithin(stopWait) {
			p.family.kill()
			<-p.exited
		}
	}
	for _, descendant := range descendants {
		_ = descendant.Kill() // most have ended by now
		_ = descendant.Release()
	}
	return nil
}

func (p *process) exitsWithin(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}
