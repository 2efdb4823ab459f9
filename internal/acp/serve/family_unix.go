//go:build unix

package serve

import (
	"os/exec"
	"sync/atomic"
	"syscall"
)

// family is an agent and the processes it started: its process group.
type family struct {
	leader int
	killed atomic.Bool // from then on, the leader's id may belong to a stranger
}

func startFamily(command *exec.Cmd) (*family, error) {
	command.SysProcAttr = groupAttributes()
	if err := command.Start(); err != nil {
		return nil, err
	}
	return &family{leader: command.Process.Pid}, nil
}

func (f *family) terminate() {
	if !f.killed.Load() {
		_ = syscall.Kill(-f.leader, syscall.SIGTERM)
	}
}

func (f *family) kill() {
	if !f.killed.Swap(true) {
		_ = syscall.Kill(-f.leader, syscall.SIGKILL)
	}
}
